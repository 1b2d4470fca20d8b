"""A trained network with its vocabulary and labels: texts in, probabilities out."""

import copy
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import TypeVar, overload

import numpy as np
import torch

from sentilab.calibration import Calibration, softmax
from sentilab.data import match_labels
from sentilab.errors import SentilabError
from sentilab.limits import MAX_TEXT_CHARACTERS
from sentilab.metrics import NO_LABEL
from sentilab.nn import devices
from sentilab.nn.batch import CPU, Batch
from sentilab.nn.network import FAST_FROM, Network
from sentilab.nn.scoring import logits_of
from sentilab.text.vocabulary import Vocabulary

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
    unsure_below: float
    max_tokens: int | None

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
        for row in np.flatnonzero(self.tokens > (self.max_tokens or np.inf)):
            notes[row] = f"{notes[row]}; read only the first {self.max_tokens} tokens".lstrip("; ")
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


@dataclass(eq=False, repr=False)
class Classifier:
    """It changes nothing as it scores, so threads can share one."""

    network: Network  # on the CPU, in eval mode
    vocabulary: Vocabulary
    labels: list[str]  # the columns of `predict_proba`
    calibration: Calibration
    device: str  # where large jobs are scored; small ones are quicker on the CPU

    def predict(self, texts: Iterable[str]) -> list[str | None]:
        """The likeliest label of each text, or None for one that has no known word."""
        return self._answer_unless_empty(texts).labels

    def predict_proba(self, texts: Iterable[str]) -> np.ndarray:
        """[texts, labels]. A text that has no known word gets even odds."""
        return self._answer_unless_empty(texts).probabilities

    def answer(self, texts: Iterable[str]) -> Answers:
        """Each text's label and probabilities, and whether to trust them."""
        return self.answer_tokens(self.vocabulary.encode(as_texts(texts)))

    def answer_tokens(self, whole: Batch) -> Answers:
        batch = self.vocabulary.cut(whole)
        logits, known = np.zeros((len(batch), len(self.labels))), np.zeros(len(batch))
        if len(worded := np.flatnonzero(batch.lengths)):
            # Empty texts take no room among the tokens, so leaving them out only drops offsets.
            batch = Batch(batch.tokens, batch.opens_sentence, np.unique(batch.text_offsets))
            logits[worded], known[worded] = self._logits(batch), self.vocabulary.known_share(batch)
        trust = np.minimum(known / ENOUGH_KNOWN, 1) ** 2
        probabilities = softmax(logits * (trust / self.calibration.temperature)[:, None])
        unsure_below, max_tokens = self.calibration.unsure_below, self.vocabulary.max_tokens
        return Answers(self.labels, probabilities, known, whole.lengths, unsure_below, max_tokens)

    def label_columns(self, labels: list[str]) -> dict[int, int]:
        """For each of these labels that the model has, under any spelling: its column."""
        spelt = {label: label for label in labels if label in self.labels}
        with suppress(SentilabError):
            spelt = match_labels(labels, self.labels).mapping
        return {labels.index(label): self.labels.index(own) for label, own in spelt.items()}

    def _answer_unless_empty(self, texts: Iterable[str]) -> Answers:
        answers = self.answer(texts)
        if len(empty := np.flatnonzero(answers.tokens == 0)):
            raise SentilabError(
                f"The text at index {empty[0]} is empty. Give it a few words, "
                "or call answer(), which marks empty texts and scores the rest."
            )
        return answers

    def _logits(self, batch: Batch) -> np.ndarray:
        device = devices.choose(self.device) if len(batch.tokens) >= FAST_FROM else CPU
        with devices.memory_guard(device):
            if device == CPU:
                return logits_of(self.network, batch)
            # Full precision, so that a text's probabilities depend on neither batch nor device.
            with torch.backends.cudnn.flags(enabled=True, allow_tf32=False):
                return logits_of(copy.deepcopy(self.network).to(device), batch.to(device))


Kind = TypeVar("Kind", bound=Classifier)


def knowing(models: Iterable[Kind], texts: Sequence[str]) -> list[Kind]:
    """The models that know enough of the words of these texts, judged on a sample."""
    sample = [text[:500] for text in as_texts(texts[:: max(len(texts) // 50, 1)])]

    def knows(vocabulary: Vocabulary) -> bool:
        batch = vocabulary.encode(["\n".join(sample)])
        return not len(batch.tokens) or vocabulary.known_share(batch)[0] >= ENOUGH_KNOWN

    return [model for model in models if knows(model.vocabulary)]


def as_texts(texts: Iterable[str]) -> list[str]:
    """The texts as a list. A lone string is one text, and a missing value is an empty one."""
    listed = [texts] if isinstance(texts, str) else list(texts)
    for index, text in enumerate(listed):
        if not isinstance(text, str):
            if str(text) not in ("None", "nan", "<NA>"):
                raise SentilabError(
                    f"The text at index {index} is of type {type(text).__name__}, not str."
                )
            listed[index] = ""
        elif len(text) > MAX_TEXT_CHARACTERS:
            raise SentilabError(
                f"The text that starts {text[:30]!r} has {len(text):,} characters. "
                f"The limit is {MAX_TEXT_CHARACTERS:,}."
            )
    return listed
