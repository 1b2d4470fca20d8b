"""What a trainer is given, and what it reports."""

from __future__ import annotations

import threading
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch

from sentilab.metrics import Confusion, best_temperature
from sentilab.nn.batch import Batch
from sentilab.nn.network import Network
from sentilab.plugin.config import Config
from sentilab.plugin.specs import ModelSpec


@dataclass(frozen=True)
class Examples:
    """Labelled texts."""

    batch: Batch
    targets: np.ndarray  # [texts] int64: each text's class, or the likeliest in `soft_targets`
    soft_targets: np.ndarray | None = None  # [texts, classes] float32 probabilities
    weights: np.ndarray | None = None  # [texts] float32: what each text counts for

    def truth(self, classes: int) -> np.ndarray:
        """Each text's probability for each class: [texts, classes]."""
        if self.soft_targets is None:
            return np.eye(classes, dtype=np.float32)[self.targets]
        return self.soft_targets


@dataclass(frozen=True)
class Epoch:
    """One pass. All but `loss` are of the validation rows, and means over the classes."""

    number: int
    loss: float
    validation_loss: float
    accuracy: float
    precision: float
    recall: float
    f1: float
    seconds: float
    rows: int = 0  # how many validate


@dataclass(frozen=True)
class Progress:
    """What training tells whoever watches. It is a note, a step's figures or an epoch's."""

    note: str = ""
    epochs_done: float = 0
    epochs: int = 0
    loss: float | None = None  # the mean since the last report
    seconds_left: float | None = None
    epoch: Epoch | None = None


@dataclass(frozen=True)
class Training:
    """All that a `train_model` hook needs. The config's automatic values are filled in."""

    spec: ModelSpec
    config: Config
    network: Network  # seeded and untrained, or continued from a checkpoint; on the CPU
    classes: int
    train: Examples
    validation: Examples
    seed: int
    device: torch.device
    report: Callable[[Progress], None]
    stop: threading.Event

    @cached_property
    def class_weights(self) -> np.ndarray:
        """What a row of each class counts for, by `class_balance`: [classes], 1 on average."""
        counts = np.bincount(self.train.targets, minlength=self.classes).clip(min=1)
        weights = counts**-self.config.class_balance
        return (weights * counts.sum() / (weights @ counts)).astype(np.float32)

    @cached_property
    def row_weights(self) -> np.ndarray:
        """What each training row counts for, by its class and its own weight: 1 on average."""
        weights = self.class_weights[self.train.targets]
        if self.train.weights is not None:
            weights = weights * self.train.weights
        return weights / weights.mean()

    def measure(self, logits: np.ndarray, number: int, loss: float, seconds: float) -> Epoch:
        """An epoch's figures, from the validation rows' logits: [texts, classes]."""
        targets, truth = self.validation.targets, self.validation.truth(self.classes)
        # At its best temperature, so that an epoch is not blamed for confidence that calibration
        # will take away.
        _, validation_loss = best_temperature(logits, truth, self.class_weights[targets])
        seen = Confusion.of(targets, logits.argmax(axis=1), self.classes)
        precision, recall, f1 = map(seen.macro, (seen.precision, seen.recall, seen.f1))
        figures = validation_loss, seen.accuracy, precision, recall, f1
        return Epoch(number, loss, *figures, seconds, len(targets))
