"""The records that plugins and the core hand each other."""

from __future__ import annotations

import threading
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import torch
from pydantic import ValidationError
from pydantic.fields import FieldInfo
from torch import Tensor

from sentilab.calibration import best_temperature
from sentilab.errors import SentilabError
from sentilab.metrics import Confusion
from sentilab.nn.batch import Batch
from sentilab.nn.config import Config
from sentilab.nn.network import Network


@dataclass(frozen=True)
class ModelSpec:
    """An architecture. `build` takes its config, vectors [words, dimensions] and a class count."""

    name: str
    description: str
    config: type[Config]
    build: Callable[[Any, Tensor, int], Network]
    presets: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    ignores: tuple[str, ...] = ()  # the common settings that mean nothing to this model
    settle: Callable[[Any], Config] = lambda config: config  # fills in what a checkpoint must state

    @property
    def settings(self) -> dict[str, FieldInfo]:
        """The fields to offer in a form or a table."""
        return {k: v for k, v in self.config.model_fields.items() if k not in self.ignores}

    @property
    def preset_names(self) -> list[str]:
        return list({"default": None, **self.presets})

    def configure(self, preset: str = "default", /, **settings: Any) -> Config:
        """A preset's config, with these settings changed."""
        if preset not in self.preset_names:
            raise SentilabError(
                f"{self.name} has no preset {preset!r}. It has {', '.join(self.preset_names)}."
            )
        if unknown := sorted(settings.keys() - self.config.model_fields.keys()):
            raise SentilabError(
                f"{self.name} has no setting {unknown[0]!r}. It has {', '.join(self.settings)}."
            )
        try:
            return self.config(**{**self.presets.get(preset, {}), **settings})
        except ValidationError as error:
            faults = (
                f"{'.'.join(map(str, fault['loc']))} cannot be {fault['input']!r}. {fault['msg']}."
                for fault in error.errors()
            )
            raise SentilabError(f"In the settings of {self.name}, {' '.join(faults)}") from None


@dataclass(frozen=True)
class Examples:
    """Labelled texts."""

    batch: Batch
    targets: np.ndarray  # [texts] int64 class indices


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

    def measure(self, logits: np.ndarray, number: int, loss: float, seconds: float) -> Epoch:
        """An epoch's figures, from the validation rows' logits: [texts, classes]."""
        targets = self.validation.targets
        # At its best temperature, so that an epoch is not blamed for confidence that calibration
        # will take away.
        _, validation_loss = best_temperature(logits, targets, self.class_weights)
        seen = Confusion.of(targets, logits.argmax(axis=1), self.classes)
        precision, recall, f1 = map(seen.macro, (seen.precision, seen.recall, seen.f1))
        figures = validation_loss, seen.accuracy, precision, recall, f1
        return Epoch(number, loss, *figures, seconds, len(targets))


@dataclass(frozen=True)
class Saved:
    """All that a `load_model` hook needs, read from a checkpoint folder."""

    spec: ModelSpec
    config: Config
    words: int
    classes: int
    weights: dict[str, Tensor]


def against_the_rest(by_class: Tensor) -> Tensor:
    """Each row less the mean of the others. For two classes' logits, that is their log-odds."""
    return by_class - (by_class.sum(dim=0) - by_class) / (len(by_class) - 1)


@dataclass(frozen=True)
class Subject:
    """What an explainer is asked: why this network gives this one text this class."""

    network: Network  # on the CPU, in eval mode
    batch: Batch
    target: int

    def against_the_rest(self, by_class: Tensor) -> Tensor:
        """The target's row less the mean of the other rows: [classes, ...] -> [...]."""
        return against_the_rest(by_class)[self.target]


@dataclass(frozen=True)
class Attribution:
    """What an explainer answers."""

    scores: np.ndarray  # [tokens]; a positive score supports the class
    error: float | None = None  # how far the scores are from adding up, as a share of the change
    rows: Mapping[str, np.ndarray] = field(default_factory=dict)  # more [tokens] weights, by title
    phrases: Mapping[tuple[int, int], float] = field(default_factory=dict)  # by [first, end) token


@dataclass(frozen=True)
class ExplainerSpec:
    """A method of explanation. Methods for different `networks` may share a name."""

    name: str
    description: str
    attribute: Callable[[Subject], Attribution]
    networks: type[Network] | tuple[type[Network], ...] = Network  # with their subclasses
    _parts: tuple[ExplainerSpec, ...] = field(default=(), repr=False)  # if it is `joined`

    def __post_init__(self) -> None:
        if not all(isinstance(kind, type) and issubclass(kind, Network) for kind in self._kinds):
            raise SentilabError(
                f"Give {self.name!r} a subclass of Network, or a tuple of them, as its networks."
            )

    @property
    def _kinds(self) -> tuple[type[Network], ...]:
        return self.networks if isinstance(self.networks, tuple) else (self.networks,)

    def applies(self, network: Network) -> bool:
        return isinstance(network, self.networks)

    def describe(self, network: Network) -> str:
        """The description that is meant for this network."""
        parts = (part.describe(network) for part in self._parts if part.applies(network))
        return next(parts, self.description)

    def joined(self, other: ExplainerSpec) -> ExplainerSpec:
        """One method that hands each network to whichever of the two is for it."""
        if any(issubclass(a, b) or issubclass(b, a) for a in self._kinds for b in other._kinds):
            raise SentilabError(
                f"The method {self.name!r} already exists for these networks. "
                "Rename this one, or name networks of its own."
            )

        def attribute(subject: Subject) -> Attribution:
            return (self if self.applies(subject.network) else other).attribute(subject)

        description = " ".join(dict.fromkeys([self.description, other.description]))
        return ExplainerSpec(
            self.name, description, attribute, self._kinds + other._kinds, (self, other)
        )
