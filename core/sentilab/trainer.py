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
from sentilab.checkpoint import Record
from sentilab.data import Dataset, match_labels
from sentilab.errors import SentilabError
from sentilab.metrics import Confusion
from sentilab.model import Model, load
from sentilab.nn import devices
from sentilab.nn.config import Config
from sentilab.nn.network import WordVectors
from sentilab.nn.scoring import logits_of
from sentilab.reading import read
from sentilab.registry import registry
from sentilab.specs import Epoch, ModelSpec, Progress, Training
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
    spec, chosen = registry().model(model), devices.choose(device)
    if not isinstance(seed, int | np.integer) or not 0 <= seed < 2**32:
        raise SentilabError(f"The seed must be a whole number from 0 to {2**32 - 1}, not {seed!r}.")
    parent = load(init) if isinstance(init, str | Path) else init
    config = spec.configure(preset, **(_inherited(spec, parent) | settings))
    data = data if isinstance(data, Dataset) else read(data)
    rows, held_out = _split(data, validation, config, seed)

    epochs: list[Epoch] = []
    stop = stop or threading.Event()

    def report(event: Progress) -> None:
        if event.epoch:
            epochs.append(event.epoch)
        if progress:
            progress(event)

    gpus = [chosen] if chosen.type == "cuda" else []
    with _seeded, torch.random.fork_rng(gpus), devices.memory_guard(chosen):
        torch.manual_seed(seed)
        ready = prepare(spec, config, rows, held_out, seed, parent)
        for note in ready.notes:
            report(Progress(note))
        training = Training(
            spec, ready.config, ready.network, len(rows.classes), ready.train, ready.validation,
            seed, chosen, report, stop,
        )  # fmt: skip
        try:
            network = registry().hook.train_model(training=training).cpu()
        finally:
            ready.network.cpu()  # a failed run gives its device back too

    for module in network.eval().requires_grad_(False).modules():
        if isinstance(module, WordVectors):
            module.round_to_half()
    logits, targets = logits_of(network, ready.validation.batch), ready.validation.targets
    seen = Confusion.of(targets, logits.argmax(axis=1), len(rows.classes))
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
        stopped_early=stop.is_set() and len(epochs) < (ready.config.epochs or 0),
        epochs=epochs,
        accuracy=seen.accuracy,
        f1=seen.macro(seen.f1),
        notes=ready.notes,
    )
    hashes = [data.text_hashes, held_out.text_hashes, *([parent.row_hashes] if parent else [])]
    return Model(
        network, ready.vocabulary, rows.classes, Calibration.fit(logits, targets), device,
        Store().free_name(f"{model}-{Path(data.name).stem}"), model, ready.config, record,
        np.unique(np.concatenate(hashes)),
    )  # fmt: skip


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
