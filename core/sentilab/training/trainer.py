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

from sentilab.checkpoint import Parent, Record, Rows, Store
from sentilab.data import Dataset
from sentilab.errors import SentilabError, Stopped, cancelled_by, collect_notices
from sentilab.metrics import Calibration, Confusion, mcnemar
from sentilab.model import Classifier, Model
from sentilab.nn import devices
from sentilab.plugin import Progress, Training, WordVectors, logits_of, train_network
from sentilab.training.distilling import Texts
from sentilab.training.plan import Plan, Source
from sentilab.training.prepare import Prepared, prepare

# Dropout and starting weights draw on torch's one generator, which two runs cannot both seed.
_seeded = threading.RLock()


def train(
    model: str,
    data: Dataset | str | Path | None,
    *,
    preset: str = "default",
    seed: int = 0,
    device: str = "auto",
    validation: Dataset | str | Path | None = None,
    init: Source | None = None,
    teacher: Source | None = None,
    unlabelled: Texts | None = None,
    soft_targets: Any = None,
    row_weights: Any = None,
    progress: Callable[[Progress], None] | None = None,
    stop: threading.Event | None = None,
    **settings: Any,
) -> Model:
    """Train an architecture on labelled texts. Any field of its config is a keyword.

    `validation` replaces the stratified share held out of `data`. `init` continues from a model.
    `teacher` is a model to imitate, on `data` and on `unlabelled` texts; `data` may then be None.
    `soft_targets` [rows, classes] replaces the labels in training, and `row_weights` [rows] says
    what each row counts for. Setting `stop` ends the run with its best epoch so far.
    """
    started, chosen = time.perf_counter(), devices.choose(device)
    events: list[Progress] = []
    stop = stop or threading.Event()

    def report(event: Progress) -> None:
        events.append(event)
        if progress:
            progress(event)

    with collect_notices() as notices:
        plan = Plan(
            model, data, preset, seed, validation, init, teacher, unlabelled, soft_targets,
            row_weights, settings,
        )  # fmt: skip
    if plan.teacher:
        report(Progress(f"{plan.teacher.name} labels the texts first."))
    with cancelled_by(stop):
        rows, held_out = plan.targets()

    gpus = [chosen] if chosen.type == "cuda" else []
    with _seeded, torch.random.fork_rng(gpus), devices.memory_guard(chosen):
        torch.manual_seed(seed)
        _unless_stopped(stop)
        with collect_notices() as more:
            ready = prepare(plan, rows, held_out)
        _unless_stopped(stop)
        for note in dict.fromkeys(notices + more):
            report(Progress(note))
        training = Training(
            plan.spec, ready.config, ready.network, len(plan.classes), ready.train,
            ready.validation, seed, chosen, report, stop,
        )  # fmt: skip
        try:
            network = train_network(training).cpu()
        finally:
            ready.network.cpu()  # a failed run gives its device back too

    for module in network.eval().requires_grad_(False).modules():
        if isinstance(module, WordVectors):
            module.round_to_half()
    logits = logits_of(network, ready.validation.batch)
    calibration = Calibration.fit(logits, ready.validation.truth(len(plan.classes)))
    classifier = Classifier(network, ready.tokenizer, plan.classes, calibration, device)
    targets = ready.validation.targets
    predicted = classifier.answers_from(ready.validation.batch, logits).columns
    confusion = Confusion.of(targets, predicted, len(plan.classes))
    epochs_left = [event.epochs - event.epochs_done for event in events if event.epochs]
    record = Record(
        data=plan.data.name if plan.data else "unlabelled texts",
        fingerprint=plan.data.fingerprint if plan.data else "",
        rows=len(rows.texts),
        validation_rows=len(targets),
        majority_baseline=confusion.majority_baseline,
        preset=preset,
        seed=seed,
        continued_from=plan.parent.name if plan.parent else None,
        parent=_score_parent(plan, ready, targets == predicted),
        teacher=plan.teacher.name if plan.teacher else None,
        earlier_data=[f for m in plan.ancestors for f in m.training.every_fingerprint],
        has_labels=bool(plan.held_out),
        device=devices.describe(chosen),
        seconds=time.perf_counter() - started,
        finished_at=datetime.now(UTC).isoformat(timespec="seconds"),
        stopped_early=stop.is_set() and min(epochs_left, default=1) > 0,
        epochs=[event.epoch for event in events if event.epoch],
        accuracy=confusion.accuracy,
        f1=confusion.macro(confusion.f1),
        notes=[event.note for event in events if event.note],
    )
    return Model(
        **vars(classifier),
        name=Store().free_name(f"{model}-{Path(plan.data.name).stem if plan.data else 'student'}"),
        architecture=model,
        config=ready.config,
        training=record,
        rows=Rows.of(np.append(rows.hashes, plan.seen), held_out.hashes),
    )


def check_data(
    model: str,
    data: Dataset | None,
    *,
    preset: str = "default",
    init: Source | None = None,
    teacher: Source | None = None,
    unlabelled: Texts | None = None,
    **settings: Any,
) -> None:
    """Raise now whatever training would refuse about these rows and settings."""
    with collect_notices():
        Plan(model, data, preset, 0, None, init, teacher, unlabelled, None, None, settings)


def warm_up(model: str, data: Dataset, **options: Any) -> None:
    """Train on a few rows, so that no timed training is charged for imports or for compiling."""
    options |= dict.fromkeys(["init", "teacher", "unlabelled"]) | {"epochs": 1, "vectors": "random"}
    with suppress(SentilabError):  # the real run will say what is wrong
        _, few = data.split(min(64 / len(data), 0.5))
        trained = train(model, few, **options)
        if trained.network.has_fast_path:  # a large job has kernels of its own
            trained.answer(["Enough words to make a large job."] * 4000)


def _unless_stopped(stop: threading.Event) -> None:
    if stop.is_set():
        raise Stopped("Training was stopped before it began, so no model was kept.")


def _score_parent(plan: Plan, ready: Prepared, is_right: np.ndarray) -> Parent | None:
    if (parent := plan.parent) is None or not (columns := parent.label_columns(plan.classes)):
        return None
    truth = [columns.get(target) for target in ready.validation.targets.tolist()]
    right = parent.answer(ready.validation_texts).columns == np.array(truth)
    p_value = mcnemar(int(np.sum(right > is_right)), int(np.sum(right < is_right)))
    return Parent(accuracy=right.mean(), p_value=p_value)
