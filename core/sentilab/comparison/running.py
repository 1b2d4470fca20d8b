"""`sentilab.compare`: every contender with every seed, on one split."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from sentilab import paths
from sentilab.comparison.contenders import Contender, line_up
from sentilab.comparison.results import Results
from sentilab.comparison.trials import Trial, TrialCache
from sentilab.data import Dataset, match_labels, read
from sentilab.errors import SentilabError
from sentilab.evaluation import evaluate
from sentilab.nn import devices
from sentilab.plugin import Progress
from sentilab.plugin.registry import find_model
from sentilab.training.trainer import train, warm_up


@dataclass(frozen=True)
class Step:
    """What a comparison tells whoever watches: an event in the training of one of its trials."""

    name: str
    seed: int
    trials_done: int
    trials: int
    event: Progress


def compare(
    models: Sequence[str | Contender],
    data: Dataset | str | Path,
    *,
    preset: str = "default",
    seeds: int = 1,
    test: Dataset | str | Path | None = None,
    device: str = "auto",
    keep_in: str | Path | None = None,
    progress: Callable[[Step], None] | None = None,
    **settings: Any,
) -> Results:
    """Train each model on the same rows, from the same vectors, with seeds 0 to `seeds` - 1.

    Any field of a config is a keyword. A fifth of the rows is held out, or `validation_share`.
    Curves are of those rows, and so are the final figures, unless there is a `test` set.
    After an interruption, the same call goes on from the last finished training. Those are
    forgotten at the end, as a plugin's code may change, unless `keep_in` names a folder for them.
    """
    settings = {"validation_share": 0.2} | settings
    contenders = line_up([models] if isinstance(models, str) else models, preset, settings)
    if not isinstance(seeds, int) or seeds < 1:
        raise SentilabError(f"seeds is how many seeds to try: 1 or more, not {seeds!r}.")
    data = data if isinstance(data, Dataset) else read(data)
    rows, validation = data.split(float(settings["validation_share"]))
    scored = validation if test is None else test if isinstance(test, Dataset) else read(test)
    match_labels(scored.classes, rows.classes)  # a mismatch is refused before the long part
    terms = _Terms(rows, validation, scored, preset, device)
    cache = TrialCache(Path(keep_in).expanduser() if keep_in else paths.home() / "comparisons")

    plan = [(c, s, cache.path(*terms.conditions(c), s)) for s in range(seeds) for c in contenders]
    trials: dict[str, list[Trial]] = {contender.name: [] for contender in contenders}
    for done, (contender, seed, path) in enumerate(plan):

        def report(
            event: Progress, at: tuple[str, int, int] = (contender.name, seed, done)
        ) -> None:
            if progress:
                progress(Step(*at, len(plan), event))

        if trial := cache.get(path):
            report(Progress("Its figures are taken from an earlier run."))
        else:
            trial = terms.run(contender, seed, report)
            cache.put(path, trial)
        trials[contender.name].append(trial)
    if not keep_in:
        for *_, path in plan:
            path.unlink(missing_ok=True)
    return Results(data.name, len(rows), len(validation), test is not None, terms.device, trials)


class _Terms:
    """What every trial has in common."""

    def __init__(
        self, rows: Dataset, validation: Dataset, scored: Dataset, preset: str, device: str
    ) -> None:
        self.rows, self.validation, self.scored, self.preset = rows, validation, scored, preset
        self.device = devices.describe(devices.choose(device))
        self._options: dict[str, Any] = {"preset": preset, "device": device}
        self._warm: set[str] = set()

    def conditions(self, contender: Contender) -> list[Any]:
        """All but the seed that decides a trial's outcome."""
        config = find_model(contender.model).configure(self.preset, **contender.settings)
        vectors = Path(config.vectors).expanduser()
        changed_at = vectors.stat().st_mtime if vectors.is_file() else None
        sets = [data.fingerprint for data in (self.rows, self.validation, self.scored)]
        return [contender.model, config.model_dump(), changed_at, sets, self.device]

    def run(self, contender: Contender, seed: int, report: Callable[[Progress], None]) -> Trial:
        options = self._options | dict(contender.settings)
        if contender.model not in self._warm:
            self._warm.add(contender.model)
            warm_up(contender.model, self.rows, **options)
        try:
            model = train(
                contender.model, self.rows, validation=self.validation, seed=seed, progress=report,
                **options,
            )  # fmt: skip
        except SentilabError as error:
            raise SentilabError(f"{contender.name}: {error}") from None
        seen = evaluate(model, self.scored)
        return Trial(
            seed=seed,
            epochs=model.training.epochs,
            notes=model.training.notes + seen.notes,
            seconds=model.training.seconds,
            accuracy=seen.accuracy,
            precision=seen.precision,
            recall=seen.recall,
            f1=seen.f1,
            right=seen.right.tolist(),
        )
