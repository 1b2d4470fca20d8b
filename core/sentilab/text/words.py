"""The tokenizer of our own models: the shared rules, and a vocabulary of words."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from hashlib import blake2b
from itertools import accumulate, count, groupby, pairwise, repeat
from string import ascii_lowercase
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import regex
import tokenizers

from sentilab.nn.batch import Batch, offsets_of
from sentilab.text import chinese, rules, spelling, torchtext
from sentilab.text.rules import MARKERS, STOPS, Unit
from sentilab.text.tokenizer import UNKNOWN, Span, Tokenizer, encodable, word_spans

if TYPE_CHECKING:
    from sentilab.text.scanner import Scanner

FILE = "tokenizer.json"
_SCANNED_FROM = 100_000  # characters: less is done before the compiled scanner has even loaded
_HASHED = "HASH:"  # no token can start so, as tokens are in lower case
_DECORATION = regex.compile(r"[\p{M}\p{Emoji_Modifier}\u0640]*")

is_word = regex.compile(r"[\p{L}\p{N}\p{Extended_Pictographic}]").search  # not punctuation


def hashed(word: str) -> str:
    """What a vocabulary holds in place of a word that it must know but not show."""
    return _HASHED + blake2b(word.encode(), digest_size=6).hexdigest()


class WordTokenizer(Tokenizer):
    """`pipeline` defines it. Only hashed words, jieba and `basic_english` go beyond that."""

    def __init__(
        self, pipeline: tokenizers.Tokenizer, unit: Unit, max_tokens: int | None = None
    ) -> None:
        self.pipeline, self.unit, self.max_tokens = pipeline, unit, max_tokens
        self.ids: dict[str, int] = pipeline.get_vocab()
        tokens = sorted(self.ids, key=self.ids.__getitem__)
        if self.ids[tokens[-1]] != len(tokens) - 1 or tuple(tokens[-len(MARKERS) :]) != MARKERS:
            raise ValueError("its words are not numbered in turn, before the layout's markers")
        self.words = tokens[1 : -len(MARKERS)]  # the word at index i has the id i + 1
        self.is_chinese = b'"Precompiled"' in pipeline.normalizer.__getstate__()
        self._segments = self.is_chinese and unit == "words"
        self._has_hashes = any(word.startswith(_HASHED) for word in self.words)

    @classmethod
    def of(
        cls, words: Sequence[str], unit: Unit, is_chinese: bool, max_tokens: int | None = None
    ) -> Self:
        return cls(rules.define(words, unit, is_chinese), unit, max_tokens)

    @classmethod
    def load(cls, config: Any, files: Mapping[str, bytes]) -> Self:
        if config.tokens == "auto":
            raise ValueError("its config does not say what its tokens are")
        return cls(tokenizers.Tokenizer.from_buffer(files[FILE]), config.tokens, config.max_tokens)

    def files(self) -> dict[str, bytes]:
        return {FILE: self.pipeline.to_str().encode()}

    def __len__(self) -> int:
        return len(self.words) + 1

    def encode(self, texts: Sequence[str]) -> Batch:
        return self._lay_out(*self._read_all(texts), texts)

    def spans(self, text: str) -> list[Span]:
        spans = [span for word, span in self._split_with_spans(text) if word not in MARKERS]
        return spans or [(len(text) - len(text.lstrip()), len(text.rstrip()))] * bool(text.strip())

    def lookup(self, words: Iterable[str]) -> np.ndarray:
        if self._has_hashes:
            words = (word if word in self.ids else hashed(word) for word in words)
        return np.fromiter(map(self.ids.get, words, repeat(UNKNOWN)), np.int32)

    def translate(self, batch: Batch, source: "WordTokenizer") -> Batch:
        """A batch that holds the ids of `source`, with this vocabulary's ids instead."""
        ids = np.append(np.int32(UNKNOWN), self.lookup(source.words))
        return replace(batch, tokens=ids.take(batch.tokens))

    @staticmethod
    def gather(
        texts: Sequence[str], unit: Unit, is_chinese: bool = False
    ) -> tuple["WordTokenizer", Batch]:
        """A tokenizer that knows every word in the texts, and the texts in its ids."""
        is_chinese = is_chinese or chinese.is_common_in(texts)
        reader = _Gatherer.of([], unit, is_chinese)
        ids, lengths = reader._read_all(texts)
        gathered = WordTokenizer.of(
            sorted(reader.ids.keys() - {"[UNK]", *MARKERS}), unit, is_chinese
        )
        renumbered = np.zeros(max(reader.ids.values()) + 1, np.int32)
        renumbered[list(reader.ids.values())] = gathered.lookup(reader.ids)
        return gathered, gathered._lay_out(renumbered.take(ids), lengths, texts)

    @cached_property
    def is_punctuation(self) -> np.ndarray:
        return np.array([False, *(not (word.isalnum() or is_word(word)) for word in self.words)])

    @cached_property
    def word_weights(self) -> tuple[np.ndarray, np.ndarray]:
        words, unknown = (5 * weights for weights in super().word_weights)
        # A model of Chinese characters has met the alphabet, but knows no word spelt with it.
        # Five such letters count as one unknown word.
        if self.unit == "characters" and rules.choose_unit(self._plain_words) == "characters":
            letters = self.lookup(word for word in self._plain_words if word.upper() != word)
            words[letters] = unknown[letters] = 1
        # Any string can be spelt in pieces, but a word that falls into single letters is unknown.
        if self.unit == "pieces":
            letters = self.lookup(f"{rules.CONTINUES}{letter}" for letter in ascii_lowercase)
            unknown[letters] = words[letters]
        return words, unknown

    @property
    def _plain_words(self) -> list[str]:
        return [word for word in self.words if not word.startswith(_HASHED)]

    def _read_all(self, texts: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
        """The texts' ids end to end, markers included, and how many each text has."""
        texts = list(map(encodable, texts))
        if sum(map(len, texts)) >= _SCANNED_FROM and self.unit != "basic_english":
            return self._scanner.scan(texts)
        parts = list(map(self._read, texts))
        return np.concatenate([np.zeros(0, np.int32), *parts]), np.array(list(map(len, parts)), int)

    @cached_property
    def _scanner(self) -> "Scanner":
        from sentilab.text.scanner import Scanner  # imports numba

        return Scanner(self._read, self.ids[rules.PADDING], cuts_chinese=not self._segments)

    def _read(self, text: str) -> np.ndarray:
        if self._has_hashes or self._segments or self.unit == "basic_english":
            return self.lookup(self._split(text))
        return np.array(self.pipeline.encode_batch_fast([text])[0].ids, np.int32)

    def _split(self, text: str) -> list[str]:
        """The text's normalised words and its markers."""
        if self.unit == "basic_english":
            return [word for word, _ in self._split_with_spans(text)]
        words = self._apply_rules(text)
        if self._segments and chinese.occurs_in(text):
            return [part for word in words for part in chinese.segment(word)]
        return words

    def _apply_rules(self, text: str) -> list[str]:
        normalised = self.pipeline.normalizer.normalize_str(text)
        return [word for word, _ in self.pipeline.pre_tokenizer.pre_tokenize_str(normalised)]

    def _split_with_spans(self, text: str) -> list[tuple[str, Span]]:
        text = encodable(text)
        encoding = self.pipeline.encode(text)
        spans = _as_typed(text, word_spans(text, encoding))
        words = encoding.tokens if self.unit == "pieces" else self._apply_rules(text)
        tokens = list(zip(words, spans, strict=True))
        if self.unit == "basic_english":
            return _as_basic_english(text, tokens)
        if not self._segments:
            return tokens
        segmented: list[tuple[str, Span]] = []
        for run, (start, end) in tokens:
            words = chinese.segment(run)
            edges = [*accumulate(map(len, words[:-1]), initial=start), end]
            segmented += zip(words, pairwise(edges), strict=True)
        return segmented

    def _lay_out(self, ids: np.ndarray, lengths: np.ndarray, texts: Sequence[str]) -> Batch:
        """Take the markers out. A sentence opens after a line's end, or a run of stops."""
        is_marker, offsets = ids >= len(self), offsets_of(lengths)
        markers, tokens = np.flatnonzero(is_marker), ids[~is_marker]
        offsets -= np.searchsorted(markers, offsets)
        following = markers - np.arange(len(markers))
        stops = [id for id in self.lookup(spelling.normalize(STOPS)) if id != UNKNOWN]
        goes_on = np.isin(np.append(tokens, np.int32(UNKNOWN))[following], stops)
        opens = np.zeros(len(tokens) + 1, bool)
        ends_sentence = (ids[markers] == self.ids[rules.SENTENCE_END]) & ~goes_on
        opens[following[ends_sentence | (ids[markers] == self.ids[rules.LINE_END])]] = True
        opens[offsets] = True
        # A text that the rules drop whole, such as a link, is not empty: it is one unknown word.
        bare = np.flatnonzero(np.diff(offsets) == 0).tolist()
        if rows := [row for row in bare if texts[row].strip()]:
            tokens = np.insert(tokens, offsets[rows], UNKNOWN)
            opens = np.insert(opens, offsets[rows], True)
            offsets += np.searchsorted(rows, np.arange(len(offsets)))
        return Batch(tokens, opens[:-1], offsets)


def _as_basic_english(text: str, tokens: list[tuple[str, Span]]) -> list[tuple[str, Span]]:
    """Our tokens, with the words cut as `basic_english` cuts them. What we drop stays dropped."""
    kept = {at for word, span in tokens if word not in MARKERS for at in range(*span)}
    spans = [
        span for span in torchtext.basic_english_spans(text) if not kept.isdisjoint(range(*span))
    ]
    words = zip(spelling.normalize(text[start:end] for start, end in spans), spans, strict=True)
    markers = (token for token in tokens if token[0] in MARKERS)
    return sorted([*words, *markers], key=lambda token: token[1][1])


def _as_typed(text: str, spans: list[Span]) -> list[Span]:
    """Give each token the characters beside it that the rules replaced or deleted."""
    widened, done = [], 0
    for (start, end), same in groupby(spans):
        while start > done and not text[start - 1].isspace():
            start -= 1
        done = max(done, end := _DECORATION.match(text, end).end())
        widened += [(start, end)] * len(list(same))
    return widened


class _Gatherer(WordTokenizer):
    """Numbers each new word as it meets it."""

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self._numbers = count(len(self.ids))

    def _read(self, text: str) -> np.ndarray:
        # One step for each word, which threads cannot interleave. Unused numbers are skipped.
        return np.fromiter(map(self.ids.setdefault, self._split(text), self._numbers), np.int32)
