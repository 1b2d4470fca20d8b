"""Choosing where a new model's word vectors come from."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from sentilab.errors import SentilabError, notify
from sentilab.nn.batch import Batch
from sentilab.text.tokenizer import UNKNOWN
from sentilab.text.vectors import tables
from sentilab.text.vectors.tables import DEVIATION, Table
from sentilab.text.words import WordTokenizer

PIECES = "multi"  # the word pieces of the bundled model for many languages
OFFLINE = ("auto", *tables.BUNDLED, PIECES, "learned", "random")
BY_NAME = (*OFFLINE, *tables.GLOVE)
_ENOUGH_COVERAGE = 0.85


class Vectors:
    """The source that `wanted` stands for, given the texts in `batch`, in the ids of `seen`.

    `pieces` gives the table of word pieces, if they can be used.
    """

    def __init__(
        self,
        wanted: str,
        dimensions: int,
        seen: WordTokenizer,
        batch: Batch,
        continues: bool,
        pieces: Callable[[], Table] | None,
    ) -> None:
        self._wanted, self._seen, self._batch = wanted, seen, batch
        self._counts = np.bincount(batch.tokens, minlength=len(seen)) * ~seen.is_punctuation
        source = self._best(pieces) if wanted == "auto" else wanted
        self.name = Path(source).name  # never a path
        # No new word can be placed among a parent's vectors that were learned, or that came from a
        # file: one of the same name may hold others.
        self._is_lost = continues and (source == "learned" or source not in BY_NAME)
        if self._is_lost or source in ("learned", "random"):
            self.table = Table([], torch.zeros(0, dimensions))
        elif source == PIECES:
            if not pieces:
                raise SentilabError(f"The vectors {PIECES} are of word pieces. Leave tokens unset.")
            self.table = pieces().resized(dimensions)
        elif source in tables.BUNDLED:
            self.table = tables.bundled(source).resized(dimensions)
        elif source in tables.GLOVE:
            self.table = tables.glove(source)
        elif Path(source).expanduser().is_file():
            self.table = tables.from_file(Path(source).expanduser())
        else:
            raise SentilabError(
                f"The vectors {source!r} are neither a file nor one of {', '.join(BY_NAME)}."
            )

    def for_words(self, tokenizer: WordTokenizer, seed: int) -> Tensor:
        """[len(tokenizer), dimensions]. Draws on torch's seed."""
        # A word that a table lacks starts near zero, where it says nothing until it is trained.
        scale = DEVIATION if self.name == "random" else DEVIATION / 10
        vectors = torch.randn(len(tokenizer), self.table.vectors.shape[1]) * scale
        vectors[torch.from_numpy(tokenizer.lookup(self.table.words))] = self.table.vectors
        if self.name == "learned" and not self._is_lost:
            from sentilab.text.vectors.learned import learn  # imports scikit-learn

            batch = tokenizer.translate(self._batch, self._seen)
            vectors += learn(batch, len(vectors), vectors.shape[1], seed)
        vectors[UNKNOWN] = 0
        return vectors

    def announce(self) -> None:
        if self._is_lost:
            notify("Word vectors come from the parent, and those of new words start near zero.")
        elif self.name == "random":
            notify("Word vectors start at random.")
        elif self.name == PIECES:
            notify("Texts are read in word pieces, whose vectors serve many languages.")
        elif self.name == "learned":
            why = ", which no bundled table covers" if self._wanted == "auto" else ""
            notify(f"Word vectors are learned from the training texts{why}.")
        else:
            is_bundled, covered = self.name in tables.BUNDLED, self._coverage(self.table.words)
            name = f"the bundled {self.name.title()} table" if is_bundled else self.name
            covers = f"covers {covered:.0%} of the words in the texts"
            notify(f"Word vectors come from {name}, which {covers}.")

    def _best(self, pieces: Callable[[], Table] | None) -> str:
        for name in tables.BUNDLED:
            if self._coverage(tables.bundled_words(name)) >= _ENOUGH_COVERAGE:
                return name
        if pieces:  # which can spell any word whose letters are among them
            letters = set(pieces().words)
            spelt = [word for word in self._seen.words if letters.issuperset(word)]
            if self._coverage(spelt) >= _ENOUGH_COVERAGE:
                return PIECES
        return "learned"

    def _coverage(self, words: list[str]) -> float:
        """The share of the running words, punctuation aside, that are among `words`."""
        ids = np.setdiff1d(self._seen.lookup(words), UNKNOWN)
        return float(self._counts[ids].sum() / max(self._counts[1:].sum(), 1))
