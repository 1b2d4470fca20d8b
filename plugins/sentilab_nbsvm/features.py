"""Which n-grams get a weight, and how naive Bayes rates them."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

import numpy as np

from sentilab.plugin import Stopped, Training, offsets_of
from sentilab.plugin.kernels import kernel, parallel_map
from sentilab_nbsvm.network import NBSVM, NBSVMConfig
from sentilab_nbsvm.ngrams import PIECE, Rows, directory_of, entries, hashed, look_up


class Features:
    """A table of n-grams, and the texts as rows of its columns."""

    def __init__(self, training: Training) -> None:
        config, parent = training.config, training.network
        assert isinstance(config, NBSVMConfig) and isinstance(parent, NBSVM)
        self._stop = training.stop
        to_hashes = partial(hashed, parent)
        pieces = self._each(to_hashes, training.train.batch.pieces(PIECE))
        every = np.concatenate([piece.ngrams for piece in pieces])
        common = _commonest(every, config.max_weights // training.classes)
        old = parent.hashes.numpy()
        self.hashes = np.sort(np.append(common, np.setdiff1d(old, common, assume_unique=True)))
        self.inherited = np.searchsorted(self.hashes, old)  # the columns of the parent's n-grams

        to_columns = partial(look_up, self.hashes, directory_of(self.hashes))
        self.train = _joined(self._each(to_columns, pieces))
        self.validation = to_columns(to_hashes(training.validation.batch))
        self._counts = np.zeros((training.classes, len(self.hashes)), np.float32)
        _count(self.train, training.train.targets, self._counts)
        self._totals = self._counts.sum(axis=0)

    def ratios(self, label: int, smoothing: float) -> np.ndarray:
        """The log of how much likelier each n-gram is in this class than in the rest: [ngrams]."""
        own, rest = self._counts[label] + smoothing, self._totals - self._counts[label] + smoothing
        return np.log(own / rest * (rest.sum() / own.sum()))

    def _each(self, work: Callable[[Any], Rows], pieces: Iterable[Any]) -> list[Rows]:
        def unless_stopped(piece: Any) -> Rows:
            if self._stop.is_set():
                raise Stopped
            return work(piece)

        return parallel_map(unless_stopped, pieces)


def _joined(pieces: list[Rows]) -> Rows:
    ngrams, strengths, offsets = zip(*pieces, strict=True)
    lengths = np.concatenate(list(map(np.diff, offsets)))
    return Rows(np.concatenate(ngrams), np.concatenate(strengths), offsets_of(lengths))


def _commonest(ngrams: np.ndarray, most: int) -> np.ndarray:
    """The distinct hashes, less the rarer ones if there are over `most`. Sorts `ngrams`."""
    ngrams.sort()
    starts = np.flatnonzero(np.append(True, ngrams[1:] != ngrams[:-1]))
    counts = np.diff(starts, append=len(ngrams))
    at_least = np.bincount(counts)[::-1].cumsum()[::-1]  # how many hashes occur so often or more
    least = min(np.count_nonzero(at_least > most), len(at_least) - 1)
    return ngrams[starts[counts >= least][:most]]


@kernel
def _count(rows: Rows, targets: np.ndarray, counts: np.ndarray) -> None:
    """counts[class, column] += the texts of that class that hold that n-gram."""
    for text, label in enumerate(targets):
        for at in entries(rows, text):
            counts[label, np.uintp(rows.ngrams[at])] += 1
