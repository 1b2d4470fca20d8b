"""`sentilab.train`: from a data set to a calibrated model."""

import threading
import time
from collections.abc import Callable
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import numpy as np
import torch

from sentilab.calibration import Calibration
from sentilab.checkpoint import Record, Rows
from sentilab.data import Dataset, match_labels
from sentilab.errors import SentilabError, Stopped
from sentilab.metrics import Confusion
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
    config = spec.settle(spec.configure(preset, **(_inherited(spec, parent) | used)))
    data = data if isinstance(data, Dataset) else read(data)
    rows, held_out = _split(data, validation, config, seed)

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
    logits, targets = logits_of(network, ready.validation.batch), ready.validation.targets
    seen = Confusion.of(targets, logits.argmax(axis=1), len(rows.classes))
    epochs_left = [event.epochs - event.epochs_done for event in events if event.epochs]
    record = Record(
        data=data.name,
        fingerprint=data.fingerprint,
        rows=len(ready.train.targets),
        validation_rows=len(targets),
        majority_baseline=seen.majority_baseline,
        preset=preset,
        seed=seed,
        continued_from=parent.name if parent else None,
        device=devices.describe(chosen),
        seconds=time.perf_counter() - started,
        finished_at=datetime.now(UTC).isoformat(timespec="seconds"),
        stopped_early=stop.is_set() and min(epochs_left, default=1) > 0,
        epochs=[event.epoch for event in events if event.epoch],
        accuracy=seen.accuracy,
        f1=seen.macro(seen.f1),
        notes=[event.note for event in events if event.note],
    )
    trained_on = np.concatenate([rows.text_hashes, *([parent.rows.training] if parent else [])])
    return Model(
        network=network,
        vocabulary=ready.vocabulary,
        labels=rows.classes,
        calibration=Calibration.fit(logits, targets),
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


def _inherited(spec: ModelSpec, parent: Model | None) -> dict[str, Any]:
    """What a continued model takes from its parent: its architecture's settings and its tokens."""
    if parent is None:
        return {}
    if parent.architecture != spec.name:
        raise SentilabError(
            f"{parent.name} is a {parent.architecture}, so a {spec.name} cannot continue from it."
        )
    own = spec.config.model_fields.keys() - Config.model_fields.keys()
    return parent.config.model_dump(include={*own, "tokens", "dimensions"})


def _split(
    data: Dataset, validation: Dataset | None, config: Config, seed: int
) -> tuple[Dataset, Dataset]:
    if validation is None:
        return data.split(config.validation_share, seed)
    if len(data.classes) < 2:
        raise SentilabError(
            f"Training needs two or more classes, and every row is {data.classes[0]!r}."
        )
    spelt = match_labels(validation.classes, data.classes).mapping
    return data, Dataset(validation.texts, [spelt[label] for label in validation.labels])
