"""`sentilab.train`: from a data set to a calibrated model."""

import threading
import time
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import numpy as np
import torch

from sentilab.calibration import Calibration
from sentilab.checkpoint import Parent, Record, Rows
from sentilab.classifier import Classifier
from sentilab.data import Dataset
from sentilab.errors import SentilabError, Stopped
from sentilab.metrics import Confusion, mcnemar
from sentilab.model import Model, load
from sentilab.nn import devices
from sentilab.nn.config import Config
from sentilab.nn.network import WordVectors
from sentilab.nn.scoring import logits_of
from sentilab.reading import read
from sentilab.registry import find_model, train_network
from sentilab.specs import ModelSpec, Progress, Training
from sentilab.store import Store
from sentilab.training.prepare import prepare
from sentilab.training.splitting import split

# Dropout and starting weights draw on torch's one generator, which two runs cannot both seed.
_seeded = threading.RLock()


def train(
    model: str,
    data: Dataset | str | Path,
    *,
    preset: str = "default",
    seed: int = 0,
    device: str = "auto",
    validation: Dataset | None = None,
    init: Model | str | Path | None = None,
    progress: Callable[[Progress], None] | None = None,
    stop: threading.Event | None = None,
    **settings: Any,
) -> Model:
    """Train an architecture on labelled texts. Any field of its config is a keyword.

    `validation` replaces the stratified share held out of `data`. `init` continues from a model,
    adding the data's new words and labels. Setting `stop` ends the run with its best epoch so far.
    """
    started = time.perf_counter()
    spec, chosen = find_model(model), devices.choose(device)
    if not isinstance(seed, int | np.integer) or not 0 <= seed < 2**32:
        raise SentilabError(f"The seed must be a whole number from 0 to {2**32 - 1}, not {seed!r}.")
    parent = load(init) if isinstance(init, str | Path) else init
    # Several models are often given the same settings, so one that has no use is not an error.
    ignored = [name for name in settings if name in spec.ignores]
    used = {name: value for name, value in settings.items() if name not in ignored}
    config = spec.settle(spec.configure(preset, **(_inherited(spec, parent, used) | used)))
    data = data if isinstance(data, Dataset) else read(data)
    seen = [parent.trained_on(data)] if parent else []
    rows, held_out = split(data, validation, config.validation_share, seed, seen)

    events: list[Progress] = []
    stop = stop or threading.Event()

    def report(event: Progress) -> None:
        events.append(event)
        if progress:
            progress(event)

    gpus = [chosen] if chosen.type == "cuda" else []
    with _seeded, torch.random.fork_rng(gpus), devices.memory_guard(chosen):
        torch.manual_seed(seed)
        _unless_stopped(stop)
        ready = prepare(spec, config, rows, held_out, seed, parent)
        _unless_stopped(stop)
        unused = [f"{spec.name} has no use for {', '.join(ignored)}."] if ignored else []
        for note in unused + ready.notes:
            report(Progress(note))
        training = Training(
            spec=spec,
            config=ready.config,
            network=ready.network,
            classes=len(rows.classes),
            train=ready.train,
            validation=ready.validation,
            seed=seed,
            device=chosen,
            report=report,
            stop=stop,
        )
        try:
            network = train_network(training).cpu()
        finally:
            ready.network.cpu()  # a failed run gives its device back too

    for module in network.eval().requires_grad_(False).modules():
        if isinstance(module, WordVectors):
            module.round_to_half()
    logits = logits_of(network, ready.validation.batch)
    calibration = Calibration.fit(logits, ready.validation.targets)
    answers = Classifier(network, ready.vocabulary, rows.classes, calibration, device).answer(
        held_out.texts
    )
    targets = np.array([rows.classes.index(label) for label in held_out.labels])
    confusion = Confusion.of(targets, answers.columns, len(rows.classes))
    epochs_left = [event.epochs - event.epochs_done for event in events if event.epochs]
    record = Record(
        data=data.name,
        fingerprint=data.fingerprint,
        rows=len(ready.train.targets),
        validation_rows=len(targets),
        majority_baseline=confusion.majority_baseline,
        preset=preset,
        seed=seed,
        continued_from=parent.name if parent else None,
        parent=parent and _score_parent(parent, held_out, targets == answers.columns),
        device=devices.describe(chosen),
        seconds=time.perf_counter() - started,
        finished_at=datetime.now(UTC).isoformat(timespec="seconds"),
        stopped_early=stop.is_set() and min(epochs_left, default=1) > 0,
        epochs=[event.epoch for event in events if event.epoch],
        accuracy=confusion.accuracy,
        f1=confusion.macro(confusion.f1),
        notes=[event.note for event in events if event.note],
    )
    trained_on = np.concatenate([rows.text_hashes, *seen])
    return Model(
        network=network,
        vocabulary=ready.vocabulary,
        labels=rows.classes,
        calibration=calibration,
        device=device,
        name=Store().free_name(f"{model}-{Path(data.name).stem}"),
        architecture=model,
        config=ready.config,
        training=record,
        rows=Rows.of(trained_on, held_out.text_hashes),
    )


def _unless_stopped(stop: threading.Event) -> None:
    if stop.is_set():
        raise Stopped("Training was stopped before it began, so no model was kept.")


def _inherited(spec: ModelSpec, parent: Model | None, given: dict[str, Any]) -> dict[str, Any]:
    """What a continued model takes from its parent: its architecture's settings and its tokens."""
    if parent is None:
        return {}
    if parent.architecture != spec.name:
        raise SentilabError(
            f"{parent.name} is a {parent.architecture}, so a {spec.name} cannot continue from it."
        )
    for name in given.keys() & {"tokens", "vectors"}:
        if Path(str(given[name])).name not in ("auto", theirs := getattr(parent.config, name)):
            raise SentilabError(
                f"The weights of {parent.name} belong to the {name} {theirs!r}, so training "
                f"cannot continue with {given[name]!r}. Leave {name} unset."
            )
        if given[name] == "auto":
            del given[name]
    own = spec.config.model_fields.keys() - Config.model_fields.keys()
    return parent.config.model_dump(include={*own, "tokens", "vectors", "dimensions"})


def _score_parent(parent: Model, rows: Dataset, child_is_right: np.ndarray) -> Parent:
    columns = parent.label_columns(rows.classes)
    truth = [columns.get(rows.classes.index(label)) for label in rows.labels]
    right = parent.answer(rows.texts).columns == np.array(truth)
    p_value = mcnemar(int(np.sum(right > child_is_right)), int(np.sum(right < child_is_right)))
    return Parent(accuracy=right.mean(), p_value=p_value)


def check_data(
    model: str,
    data: Dataset,
    *,
    init: Model | None = None,
    preset: str = "default",
    **settings: Any,
) -> None:
    """Raise now whatever training would refuse about these rows."""
    spec = find_model(model)
    share = spec.configure(preset, **settings).validation_share
    _inherited(spec, init, settings)
    split(data, None, share, 0, [init.trained_on(data)] if init else [])


def warm_up(model: str, data: Dataset, **options: Any) -> None:
    """Train on a few rows, so that no timed training is charged for imports or for compiling."""
    with suppress(SentilabError):  # the real run will say what is wrong
        _, few = data.split(min(64 / len(data), 0.5))
        brief: dict[str, Any] = {"epochs": 1, "vectors": "random", "init": None}
        train(model, few, **options | brief).answer(["A large job has kernels of its own."] * 3000)
