"""What every tokenizer offers. Scoring, highlighting and explaining use nothing else."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any, Self

import numpy as np
import regex

from sentilab.nn.batch import Batch

UNKNOWN = 0  # the id of a word that is unknown or hidden; its vector is zero
Span = tuple[int, int]  # text[start:end]

UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}ー"  # scripts

_INSIDE_A_WORD = regex.compile(rf"(?:(?![{UNSPACED}])[\w\p{{M}}]){{2}}|\s.")
_UNENCODABLE = regex.compile("[\ud800-\udfff\uffff]")


class Tokenizer(ABC):
    """Texts to ids, and ids back to their characters. Threads share one."""

    max_tokens: int | None = None  # only `paper` presets cut a text short

    @classmethod
    def start(cls, config: Any) -> Self:
        """The tokenizer of a model that is about to be trained."""
        raise NotImplementedError

    @classmethod
    @abstractmethod
    def load(cls, config: Any, files: Mapping[str, bytes]) -> Self:
        """From a checkpoint's files, which may come from anyone."""

    @abstractmethod
    def files(self) -> dict[str, bytes]:
        """What a checkpoint must hold for `load`, by file name."""

    @abstractmethod
    def __len__(self) -> int:
        """How many ids there are."""

    @abstractmethod
    def encode(self, texts: Sequence[str]) -> Batch:
        """Every token of every text."""

    @abstractmethod
    def spans(self, text: str) -> list[Span]:
        """Where each token lies in the text as typed. The pieces of a word all get its span."""

    @cached_property
    def is_punctuation(self) -> np.ndarray:
        """By id: [len(self)] bool."""
        return np.zeros(len(self), bool)

    @cached_property
    def word_weights(self) -> tuple[np.ndarray, np.ndarray]:
        """By id: how much it counts as a word, and as an unknown one. Each [len(self)] uint8."""
        unknown = np.arange(len(self)) == UNKNOWN
        return (~self.is_punctuation).astype(np.uint8), unknown.astype(np.uint8)

    def known_share(self, batch: Batch) -> np.ndarray:
        """Of each text's words, the share that are known. No text may be empty."""
        words, unknown = (
            np.add.reduceat(weights.take(batch.tokens), batch.text_offsets[:-1], dtype=np.int32)
            for weights in self.word_weights
        )
        return (words - unknown) / words.clip(min=1)  # punctuation alone has no known word

    def cut(self, batch: Batch) -> Batch:
        """The first `max_tokens` of each text."""
        if self.max_tokens is None:
            return batch
        positions = np.arange(len(batch.tokens)) - batch.text_offsets[batch.owners]
        return batch.keep(positions < self.max_tokens)


def encodable(text: str) -> str:
    """With U+FFFD for each code point that is no character, such as half of an emoji."""
    return text if text.isascii() else _UNENCODABLE.sub("\ufffd", text)


def word_spans(text: str, encoding: Any) -> list[Span]:
    """For each token of a `tokenizers.Encoding`, the span of the word that it is a piece of."""
    words: list[list[Span]] = []
    ids = encoding.word_ids
    for at, (start, end) in enumerate(encoding.offsets):
        # To some tokenizers all between two spaces is one word, even a whole Chinese sentence.
        if at and ids[at] == ids[at - 1] and _INSIDE_A_WORD.fullmatch(text[start - 1 : start + 1]):
            words[-1].append((start, end))
        else:
            words.append([(start, end)])
    return [(pieces[0][0], pieces[-1][1]) for pieces in words for _ in pieces]
