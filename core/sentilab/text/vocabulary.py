"""Texts as packed token ids."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress, pairwise, repeat
from typing import TypeVar

import numpy as np
import regex

from sentilab.nn.batch import Batch, offsets_of
from sentilab.nn.threads import parallel_map
from sentilab.text import chinese
from sentilab.text.tokenizer import EMOJI, Unit, choose_unit, normalize, tokenize

Part = TypeVar("Part")

UNKNOWN = 0  # the id of every word outside a vocabulary; its vector is zero
_COMPILED_FROM = 100_000  # characters: less is done before the compiled scanner has even loaded
_PIECE = 1_500_000  # characters that one thread scans at a time

is_word = regex.compile(rf"[\p{{L}}\p{{N}}]|{EMOJI}").search  # as opposed to punctuation
_is_spelling_letter = regex.compile(r"\p{Cased}").match


@dataclass(frozen=True)
class Vocabulary:
    """The words that a model knows, and how a text is split into them."""

    words: list[str]  # normalised; the word at index i has the id i + 1
    unit: Unit
    max_tokens: int | None = None  # only `paper` presets cut a text short

    def __len__(self) -> int:
        return len(self.words) + 1

    @cached_property
    def ids(self) -> dict[str, int]:
        return dict(zip(self.words, range(1, len(self)), strict=True))

    @cached_property
    def is_punctuation(self) -> np.ndarray:
        """By id: [len(self)] bool."""
        return np.array([False, *(not (word.isalnum() or is_word(word)) for word in self.words)])

    def known_share(self, batch: Batch) -> np.ndarray:
        """Of each text's words, the share that have a vector. No text may be empty."""
        words, strangers = (
            np.add.reduceat(weights.take(batch.tokens), batch.text_offsets[:-1], dtype=np.int32)
            for weights in self._word_weights
        )
        return 1 - strangers / words.clip(min=1)  # so punctuation alone counts as known

    @cached_property
    def _word_weights(self) -> tuple[np.ndarray, np.ndarray]:
        """By id, in fifths: how much of a word it is, and how much of an unknown one."""
        words = np.where(self.is_punctuation, 0, 5).astype(np.uint8)
        strangers = np.zeros_like(words)
        strangers[UNKNOWN] = 5
        # A model of Chinese characters has met the alphabet, but knows no word spelt with it.
        if self.unit == "characters" and choose_unit(self.words) == "characters":
            letters = self.lookup(filter(_is_spelling_letter, self.words))
            words[letters] = strangers[letters] = 1
        return words, strangers

    def lookup(self, words: Iterable[str]) -> np.ndarray:
        return np.fromiter(map(self.ids.get, words, repeat(UNKNOWN)), np.int32)

    def encode(self, texts: Sequence[str]) -> Batch:
        """Every token of every text. `cut` applies `max_tokens`."""
        return Batch.join(
            _read(texts, self.unit, lambda words, part: _renumber(part, self.lookup(words)))
        )

    def cut(self, batch: Batch) -> Batch:
        if self.max_tokens is None:
            return batch
        places = np.arange(len(batch.tokens)) - batch.text_offsets[batch.owners]
        return batch.keep(places < self.max_tokens)

    def translate(self, batch: Batch, source: Vocabulary) -> Batch:
        """A batch that holds the ids of `source`, with this vocabulary's ids instead."""
        return _renumber(batch, np.append(np.int32(UNKNOWN), self.lookup(source.words)))

    @staticmethod
    def gather(texts: Sequence[str], unit: Unit) -> tuple[Vocabulary, Batch]:
        """The vocabulary of every word in the texts, and the texts in it."""
        parts = _read(texts, unit, lambda words, part: (words, part))
        vocabulary = Vocabulary(sorted({word for words, _ in parts for word in words}), unit)
        return vocabulary, Batch.join([_renumber(part, vocabulary.lookup(w)) for w, part in parts])


def _renumber(batch: Batch, ids: np.ndarray) -> Batch:
    return replace(batch, tokens=ids.take(batch.tokens))


def _read(
    texts: Sequence[str], unit: Unit, finish: Callable[[list[str], Batch], Part]
) -> list[Part]:
    """Tokenize piece by piece; `finish` gets each piece's words and its indices into them."""
    offsets = offsets_of(list(map(len, texts)))
    compiled = offsets[-1] >= _COMPILED_FROM and unit != "basic_english"

    def read_piece(piece: Sequence[str]) -> Part:
        typed, batch = _read_compiled(piece, unit) if compiled else _read_plainly(piece, unit)
        return finish(normalize(typed), batch)

    cuts = np.unique([0, *np.searchsorted(offsets, range(0, offsets[-1], _PIECE)), len(texts)])
    return parallel_map(read_piece, [texts[a:b] for a, b in pairwise(cuts)] or [texts])


def _read_plainly(texts: Sequence[str], unit: Unit) -> tuple[list[str], Batch]:
    distinct: dict[str, int] = {}
    tokens, opens, lengths = [], [], []
    for text in texts:
        spans = tokenize(text, unit)
        tokens += [distinct.setdefault(text[start:end], len(distinct)) for start, end, _ in spans]
        opens += [span.opens_sentence for span in spans]
        lengths.append(len(spans))
    batch = Batch(np.array(tokens, np.int32), np.array(opens, bool), offsets_of(lengths))
    return list(distinct), batch


def _read_compiled(texts: Sequence[str], unit: Unit) -> tuple[list[str], Batch]:
    from sentilab.text.scanner import scan

    # The scanner cannot split Chinese into words, so such texts take the plain way.
    plain = np.array(
        [unit == "words" and not t.isascii() and bool(chinese.HAN.search(t)) for t in texts]
    )
    if not plain.any():
        return scan(texts, by_word=unit == "words")
    typed, scanned = scan(list(compress(texts, ~plain)), by_word=True)
    more, segmented = _read_plainly(list(compress(texts, plain)), unit)
    both = Batch.join([scanned, replace(segmented, tokens=segmented.tokens + len(typed))])
    return typed + more, both.select(np.argsort(np.argsort(plain, kind="stable")))
