"""Choosing among the sources of vectors."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from sentilab.errors import SentilabError
from sentilab.nn.batch import Batch
from sentilab.nn.config import Config
from sentilab.text.vocabulary import UNKNOWN, Vocabulary
from sentilab.vectors import tables
from sentilab.vectors.tables import SPREAD, Table

OFFLINE = ("auto", *tables.BUNDLED, "learned", "random")
BY_NAME = (*OFFLINE, *tables.GLOVE)
_ENOUGH_COVERAGE = 0.85
_MOST_UNSEEN_WORDS = 60_000
_MOST_OWN_WORDS = 100_000


@dataclass(frozen=True)
class Start:
    vocabulary: Vocabulary
    vectors: Tensor  # [len(vocabulary), dimensions]
    source: str  # a name or a file's base name, never a path
    note: str


def choose_start(
    seen: Vocabulary, batch: Batch, config: Config, seed: int, inherited: Vocabulary | None = None
) -> Start:
    """A start for training on `batch`, which holds the ids of `seen`. Draws on torch's seed.

    The words of `inherited` keep their ids, so that a checkpoint's rows can be copied over them.
    """
    counts = np.bincount(batch.tokens, minlength=len(seen))
    source = config.vectors if config.vectors != "auto" else _best_source(seen, counts)
    # Vectors that were learned, or read from a file that is not given again, cannot be extended.
    is_lost = inherited and (source == "learned" or not (source in BY_NAME or _is_file(source)))
    table = _table("random" if is_lost else source, config.dimensions)
    pretrained = set(table.words)
    occurring = np.argsort(-counts[1:], kind="stable")[: np.count_nonzero(counts[1:])]
    # A handful of rows may hold every word just once.
    least = min(config.min_count, counts[1:].max())
    words = [
        seen.words[row]
        for row in occurring[:_MOST_OWN_WORDS]
        if counts[row + 1] >= least
        or (config.keep_pretrained_words and seen.words[row] in pretrained)
    ]
    if config.keep_pretrained_words:
        words += table.words[:_MOST_UNSEEN_WORDS]
    words = list(dict.fromkeys([*(inherited.words if inherited else ()), *words]))
    vocabulary = Vocabulary(words, seen.unit, config.max_tokens)

    # A word that a table lacks starts near zero, where it says nothing until it is trained.
    scale = SPREAD if source == "random" else SPREAD / 10
    vectors = torch.randn(len(vocabulary), table.vectors.shape[1]) * scale
    vectors[torch.from_numpy(vocabulary.lookup(table.words))] = table.vectors
    if source == "learned" and not is_lost:
        from sentilab.vectors.learned import learn  # imports scikit-learn

        vectors += learn(vocabulary.translate(batch, seen), *vectors.shape, seed)  # type: ignore[call-arg]
    vectors[UNKNOWN] = 0

    if is_lost:
        note = "Word vectors come from the parent, and those of new words start near zero."
    elif source == "random":
        note = "Word vectors start at random."
    elif source == "learned":
        why = ", which no bundled table covers" if config.vectors == "auto" else ""
        note = f"Word vectors are learned from the training texts{why}."
    else:
        covered = _coverage(table.words, seen, counts)
        name = (
            f"the bundled {source.title()} table" if source in tables.BUNDLED else Path(source).name
        )
        note = (
            f"Word vectors come from {name}, which covers {covered:.0%} of the words in the texts."
        )
    return Start(vocabulary, vectors, Path(source).name, note)


def _best_source(seen: Vocabulary, counts: np.ndarray) -> str:
    for name in tables.BUNDLED:
        if _coverage(tables.bundled_words(name), seen, counts) >= _ENOUGH_COVERAGE:
            return name
    return "learned"


def _coverage(words: list[str], seen: Vocabulary, counts: np.ndarray) -> float:
    """The share of the running words, punctuation aside, that are among `words`."""
    counts = counts * ~seen.is_punctuation
    return float(counts[np.unique(seen.lookup(words))].sum() / max(counts.sum(), 1))


def _table(source: str, dimensions: int) -> Table:
    if source in ("learned", "random"):
        return Table([], torch.zeros(0, dimensions))
    if source in tables.BUNDLED:
        return tables.bundled(source, dimensions)
    if source in tables.GLOVE:
        return tables.glove(source)
    if not _is_file(source):
        raise SentilabError(
            f"The vectors {source!r} are neither a file nor one of {', '.join(BY_NAME)}."
        )
    return tables.from_file(Path(source).expanduser())


def _is_file(source: str) -> bool:
    return Path(source).expanduser().is_file()
