"""Training the members one after another. Each counts as one epoch of the ensemble."""

import time
from dataclasses import replace
from functools import partial

import numpy as np
import torch

from sentilab.plugin import Epoch, Progress, Stopped, Training, logits_of, train_network
from sentilab_ensemble.blend import fit_blend
from sentilab_ensemble.config import EnsembleConfig
from sentilab_ensemble.network import Ensemble


def fit(training: Training) -> Ensemble:
    """A stop keeps the members that have an epoch to show, and gives the others no weight."""
    config, ensemble = training.config, training.network
    assert isinstance(config, EnsembleConfig) and isinstance(ensemble, Ensemble)
    members, count = config.member_configs(), len(config.members)
    logits: list[np.ndarray] = []  # each trained member's, on the validation rows
    for index, (spec, own) in enumerate(members):
        started, epochs = time.perf_counter(), list[Epoch]()
        member = replace(
            training,
            spec=spec,
            config=own,
            network=ensemble.networks[index],
            seed=training.seed + index,
            report=partial(_relay, training, index, count, epochs),
        )
        try:
            ensemble.members[index] = trained = train_network(member).cpu().eval()
        except Stopped:
            if not logits:
                raise
            break
        seconds = time.perf_counter() - started
        logits.append(logits_of(trained, training.validation.batch))
        stacked, targets = np.stack(logits, axis=2), training.validation.targets
        blend, shares = fit_blend(stacked, targets, training.class_weights)
        loss = epochs[-1].loss if epochs else 0
        epoch = training.measure(stacked @ blend, index + 1, loss, seconds)
        # A member that was cut short leaves the run unfinished, even if it is the last.
        done = index + (len(epochs) / (own.epochs or 1) if training.stop.is_set() else 1)
        training.report(Progress(epochs_done=done, epochs=count, epoch=epoch))
        if training.stop.is_set():
            break
    ensemble.blend = torch.tensor([*blend, *[0] * (count - len(blend))], dtype=torch.float32)
    parts = (f"{name} {share:.0%}" for name, share in zip(config.members, shares, strict=False))
    training.report(Progress(f"Each epoch is one more member. The blend is {', '.join(parts)}."))
    return ensemble


def _relay(
    training: Training, index: int, count: int, epochs: list[Epoch], event: Progress
) -> None:
    """Pass on a member's progress as part of the ensemble's epoch, and keep its own epochs."""
    if event.epoch:
        epochs.append(event.epoch)
    elif event.epochs:
        done = index + event.epochs_done / event.epochs
        # Until the last member runs, nobody knows how long is left.
        left = event.seconds_left if index == count - 1 else None
        training.report(Progress(event.note, done, count, event.loss, left))
    elif not epochs:  # a note on which of its epochs it kept would read as the ensemble's
        training.report(event)
