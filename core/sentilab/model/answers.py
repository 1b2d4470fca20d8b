"""What a model makes of texts."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import overload

import numpy as np

from sentilab.metrics import NO_LABEL

ENOUGH_KNOWN = 0.6  # below this share of known words, an answer fades towards a guess


@dataclass(frozen=True)
class Answer:
    """What a model makes of one text."""

    label: str | None  # None for a text that is empty or has no known word
    probability: float
    probabilities: dict[str, float]
    known: float  # the share of its words that the model knows
    unsure: bool
    note: str  # why it is empty or unsure, or that it was cut short; else ""


@dataclass(frozen=True)
class Answers(Sequence[Answer]):
    """A model's answers to many texts, as arrays."""

    classes: list[str]
    probabilities: np.ndarray  # [texts, classes]
    known: np.ndarray  # [texts]
    tokens: np.ndarray  # [texts], before any cut
    unsure_below: np.ndarray  # [texts]
    max_tokens: int | None
    read_by: Mapping[int, str] = field(default_factory=dict)  # by row: a model that stepped in

    @cached_property
    def has_label(self) -> np.ndarray:
        return self.known > 0

    @cached_property
    def columns(self) -> np.ndarray:
        """Each text's likeliest class, or NO_LABEL."""
        return np.where(self.has_label, self.probabilities.argmax(axis=1), NO_LABEL)

    @cached_property
    def labels(self) -> list[str | None]:
        return np.array([*self.classes, None], object)[self.columns].tolist()

    @cached_property
    def unsure(self) -> np.ndarray:
        return (self.probabilities.max(axis=1) < self.unsure_below) | (self.known < ENOUGH_KNOWN)

    @cached_property
    def notes(self) -> list[str]:
        reasons = {
            "empty": self.tokens == 0,
            "knows none of these words": ~self.has_label,
            "unsure: knows few of these words": self.known < ENOUGH_KNOWN,
            "unsure": self.unsure,
        }
        notes = np.select(list(reasons.values()), list(reasons), "").tolist()
        for row in np.flatnonzero(self.tokens > (self.max_tokens or np.inf)).tolist():
            notes[row] = f"{notes[row]}; read only the first {self.max_tokens} tokens".lstrip("; ")
        for row, name in self.read_by.items():
            notes[row] = f"{notes[row]}; read by {name}".lstrip("; ")
        return notes

    def __len__(self) -> int:
        return len(self.tokens)

    @overload
    def __getitem__(self, row: int) -> Answer: ...
    @overload
    def __getitem__(self, row: slice) -> list[Answer]: ...
    def __getitem__(self, row: int | slice) -> Answer | list[Answer]:
        if isinstance(row, slice):
            return [self[number] for number in range(len(self))[row]]
        shares = dict(zip(self.classes, self.probabilities[row].tolist(), strict=True))
        known, unsure = float(self.known[row]), bool(self.unsure[row])
        return Answer(
            self.labels[row], max(shares.values()), shares, known, unsure, self.notes[row]
        )
