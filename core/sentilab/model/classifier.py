"""A trained network with its tokenizer and labels: texts in, probabilities out."""

import copy
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import TypeVar

import numpy as np
import torch

from sentilab.data import match_labels
from sentilab.errors import SentilabError
from sentilab.limits import MAX_TEXT_CHARACTERS
from sentilab.metrics import Calibration, softmax
from sentilab.model.answers import ENOUGH_KNOWN, Answers
from sentilab.nn import devices
from sentilab.nn.batch import CPU, Batch
from sentilab.nn.inference import logits_of
from sentilab.nn.network import FAST_FROM, Network
from sentilab.text.tokenizer import Tokenizer


@dataclass(eq=False, repr=False)
class Classifier:
    """It changes nothing as it scores, so threads can share one."""

    network: Network  # on the CPU, in eval mode
    tokenizer: Tokenizer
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
        return self.answer_tokens(self.tokenizer.encode(as_texts(texts)))

    def for_text(self, text: str) -> "Classifier":
        """The model that answers for this text."""
        return self

    def answer_tokens(self, whole: Batch) -> Answers:
        batch = self.tokenizer.cut(whole)
        logits = np.zeros((len(batch), len(self.labels)))
        if len(batch.tokens):
            logits[batch.lengths > 0] = self._logits(batch.without_empty_texts())
        return replace(self.answers_from(batch, logits), tokens=whole.lengths)

    def answers_from(self, batch: Batch, logits: np.ndarray) -> Answers:
        """From the network's logits for this batch: [texts, classes]."""
        calibration, known = self.calibration, np.zeros(len(batch))
        if len(batch.tokens):
            known[batch.lengths > 0] = self.tokenizer.known_share(batch.without_empty_texts())
        trust = (
            np.minimum(known / ENOUGH_KNOWN, 1) ** 2 if calibration.fades else np.ones(len(batch))
        )
        probabilities = softmax(logits * (trust / calibration.temperature)[:, None])
        limits = np.full(len(batch), calibration.unsure_below), self.tokenizer.max_tokens
        return Answers(self.labels, probabilities, known, batch.lengths, *limits)

    def label_columns(self, labels: list[str]) -> dict[int, int]:
        """For each of these labels that the model has, under any spelling: its column."""
        spelt: dict[str, str] = {}
        for group in *([label] for label in labels), labels:  # numbers have a meaning only together
            with suppress(SentilabError):
                spelt |= match_labels(group, self.labels).mapping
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


def able_to_read(models: Iterable[Kind], texts: Sequence[str]) -> list[Kind]:
    """The models that know enough of the words of these texts, judged on a sample."""
    sample = [text[:500] for text in as_texts(texts[:: max(len(texts) // 50, 1)])]

    def knows(tokenizer: Tokenizer) -> bool:
        batch = tokenizer.encode(["\n".join(sample)])
        return not len(batch.tokens) or tokenizer.known_share(batch)[0] >= ENOUGH_KNOWN

    return [model for model in models if knows(model.tokenizer)]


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
