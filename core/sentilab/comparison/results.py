"""What a comparison found: curves, a table and a verdict."""

from dataclasses import asdict, astuple, dataclass, fields
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from sentilab.comparison.trials import Trial
from sentilab.comparison.verdict import Entry, Verdict, verdict
from sentilab.data import write_rows
from sentilab.errors import SentilabError
from sentilab.metrics import wilson_interval
from sentilab.plugin import Epoch

CURVES = ("precision", "recall", "seconds")
FINALS = ("accuracy", "precision", "recall", "f1", "seconds")
FILES = ("summary.csv", "epochs.csv", "curves.png")


@dataclass(frozen=True)
class Figure:
    """A mean over the seeds, with their standard deviation if there are several."""

    mean: float
    deviation: float | None

    @staticmethod
    def of(values: list[float]) -> "Figure":
        deviation = float(np.std(values, ddof=1)) if len(values) > 1 else None
        return Figure(float(np.mean(values)), deviation)

    def written(self, figure: str) -> str:
        scale, unit = (1, " s") if figure == "seconds" else (100, "%")
        digits = 2 if scale * self.mean < 10 else 1
        shown = (f"{scale * value:.{digits}f}" for value in astuple(self) if value is not None)
        return " ± ".join(shown) + unit


@dataclass(frozen=True)
class Results:
    """Shares are fractions. Precision, recall and F1 are means over the classes."""

    data: str
    rows: int
    validation_rows: int
    on_test_rows: bool  # whether the final figures are of a test set, or of the validation rows
    device: str
    trials: dict[str, list[Trial]]  # by contender, one for each seed

    @cached_property
    def verdict(self) -> Verdict:
        rights = {name: np.array([t.right for t in own]) for name, own in self.trials.items()}
        return verdict([Entry(n, self.final(n, "seconds").mean, r) for n, r in rights.items()])

    def curve(self, name: str, figure: str) -> np.ndarray:
        """One of `Epoch`'s figures: [seeds, epochs], as far as every seed went."""
        by_epoch = zip(*(trial.epochs for trial in self.trials[name]), strict=False)
        values = [[getattr(epoch, figure) for epoch in epochs] for epochs in by_epoch]
        return np.reshape(values, (-1, len(self.trials[name]))).T

    def mean(self, name: str, figure: str) -> Figure:
        """Over the epochs. A model that reports no epochs has only its final figure."""
        curve = self.curve(name, figure)
        return Figure.of(curve.mean(axis=1).tolist()) if curve.size else self.final(name, figure)

    def final(self, name: str, figure: str) -> Figure:
        """Of the epoch that training kept. Its `seconds` are those of the whole training."""
        return Figure.of([getattr(trial, figure) for trial in self.trials[name]])

    def interval(self, name: str) -> tuple[float, float]:
        """The 95% interval that the number of scored rows puts round the final accuracy."""
        rows = len(self.trials[name][0].right)
        return wilson_interval(self.final(name, "accuracy").mean, rows)

    def tables(self) -> dict[str, tuple[list[str], list[list[str]]]]:
        """For people: by title, a header and rows."""
        means, finals = [], []
        for name in self.trials:
            mean = [self.mean(name, figure).written(figure) for figure in CURVES]
            final = {figure: self.final(name, figure).written(figure) for figure in FINALS}
            low, high = self.interval(name)
            interval = f"{100 * low:.1f}–{high:.1%}"
            means.append([name, *mean, final["seconds"]])
            finals.append([name, final["accuracy"], interval, final["precision"], final["recall"]])
        scored = len(next(iter(self.trials.values()))[0].right)
        kind = "test" if self.on_test_rows else "validation"
        return {
            f"Means over the epochs, on {self.validation_rows:,} validation rows": (
                ["Model", "Precision", "Recall", "An epoch", "In all"],
                means,
            ),
            f"The kept epoch, on {scored:,} {kind} rows": (
                ["Model", "Accuracy", "95% interval", "Precision", "Recall"],
                finals,
            ),
        }

    def summary(self) -> list[dict[str, Any]]:
        """For programs: a row for each contender."""
        rows = []
        for name, trials in self.trials.items():
            figures = {f"mean_{figure}": self.mean(name, figure) for figure in CURVES}
            figures |= {f"final_{figure}": self.final(name, figure) for figure in FINALS}
            row: dict[str, Any] = {"model": name, "seeds": len(trials)}
            for title, figure in figures.items():
                row |= {title: figure.mean, f"{title}_spread": figure.deviation}
            row["accuracy_low"], row["accuracy_high"] = self.interval(name)
            rows.append(row | {"measurably_worse": name in self.verdict.worse})
        return rows

    def to_dict(self) -> dict[str, Any]:
        trials = {
            name: [trial.model_dump(exclude={"right"}) for trial in own]
            for name, own in self.trials.items()
        }
        found = {"trials": trials, "summary": self.summary(), "verdict": asdict(self.verdict)}
        return {field.name: getattr(self, field.name) for field in fields(self)} | found

    def plot(self, path: str | Path) -> None:
        """Draw the curves into an image, of the kind that the name's ending asks for."""
        from sentilab.views.plot import draw  # imports matplotlib

        curves = {f: {name: self.curve(name, f) for name in self.trials} for f in CURVES}
        try:
            draw(curves).savefig(Path(path).expanduser())
        except (OSError, ValueError) as error:
            raise SentilabError(f"Cannot write {path}: {error}") from None

    def save(self, folder: str | Path, *, overwrite: bool = False) -> None:
        """Write summary.csv, epochs.csv and curves.png."""
        summary_file, epochs_file, curves_file = reserve(folder, overwrite)
        summary = self.summary()
        write_rows(summary_file, list(summary[0]), [list(row.values()) for row in summary])
        epochs = [
            [name, trial.seed, *astuple(epoch)]
            for name, trials in self.trials.items()
            for trial in trials
            for epoch in trial.epochs
        ]
        _, *figures = (field.name for field in fields(Epoch))
        write_rows(epochs_file, ["model", "seed", "epoch", *figures], epochs)
        self.plot(curves_file)

    def __repr__(self) -> str:
        return f"<Results of {', '.join(self.trials)}. {self.verdict.reading}>"


def reserve(folder: str | Path, overwrite: bool) -> list[Path]:
    """Make the folder, and return where the results' files go in it."""
    files = [Path(folder).expanduser() / name for name in FILES]
    try:
        files[0].parent.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise SentilabError(f"Cannot write into {folder}: {error.strerror}.") from None
    if not overwrite and (taken := [file for file in files if file.exists()]):
        raise SentilabError(f"{taken[0]} already exists. Choose another folder.")
    return files
