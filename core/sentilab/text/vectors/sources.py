"""Choosing where a new model's word vectors come from."""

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

OFFLINE = ("auto", *tables.BUNDLED, "learned", "random")
BY_NAME = (*OFFLINE, *tables.GLOVE)
_ENOUGH_COVERAGE = 0.85


class Vectors:
    """The source that `wanted` stands for, given the texts in `batch`, in the ids of `seen`."""

    def __init__(
        self, wanted: str, dimensions: int, seen: WordTokenizer, batch: Batch, continues: bool
    ) -> None:
        self._wanted, self._seen, self._batch = wanted, seen, batch
        self._counts = np.bincount(batch.tokens, minlength=len(seen)) * ~seen.is_punctuation
        source = self._best() if wanted == "auto" else wanted
        self.name = Path(source).name  # never a path
        is_file = Path(source).expanduser().is_file()
        # A parent's vectors that were learned, or read from a file that is not given again, are
        # a space that no new word can be placed in.
        self._is_lost = continues and (source == "learned" or not (source in BY_NAME or is_file))
        if self._is_lost or source in ("learned", "random"):
            self.table = Table([], torch.zeros(0, dimensions))
        elif source in tables.BUNDLED:
            self.table = tables.bundled(source, dimensions)
        elif source in tables.GLOVE:
            self.table = tables.glove(source)
        elif is_file:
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
        elif self.name == "learned":
            why = ", which no bundled table covers" if self._wanted == "auto" else ""
            notify(f"Word vectors are learned from the training texts{why}.")
        else:
            is_bundled, covered = self.name in tables.BUNDLED, self._coverage(self.table.words)
            name = f"the bundled {self.name.title()} table" if is_bundled else self.name
            covers = f"covers {covered:.0%} of the words in the texts"
            notify(f"Word vectors come from {name}, which {covers}.")

    def _best(self) -> str:
        for name in tables.BUNDLED:
            if self._coverage(tables.bundled_words(name)) >= _ENOUGH_COVERAGE:
                return name
        return "learned"

    def _coverage(self, words: list[str]) -> float:
        """The share of the running words, punctuation aside, that are among `words`."""
        ids = np.setdiff1d(self._seen.lookup(words), UNKNOWN)
        return float(self._counts[ids].sum() / max(self._counts[1:].sum(), 1))
