"""Which n-grams get a weight, and how naive Bayes rates them."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

import numpy as np
import torch

from sentilab.plugin import Batch, Stopped, Training, offsets_of
from sentilab.plugin.kernels import kernel, parallel_map
from sentilab_nbsvm.network import NBSVM, NBSVMConfig
from sentilab_nbsvm.ngrams import PIECE, Rows, directory_of, entries, hashed, look_up


class Features:
    """Gives the network its table of n-grams, and holds the texts as rows of its columns."""

    def __init__(self, training: Training) -> None:
        config, network = training.config, training.network
        assert isinstance(config, NBSVMConfig) and isinstance(network, NBSVM)
        self._stop = training.stop
        to_hashes = partial(hashed, network.strengths, config.longest)
        pieces = self._each(to_hashes, training.train.batch.pieces(PIECE))
        every = np.concatenate([piece.ngrams for piece in pieces])
        _add_ngrams(network, _commonest(every, config.max_weights // training.classes))
        self.hashes = network.hashes.numpy()

        self.validation: Rows | None = None  # None if only the network itself can score them
        if network.fast_path_applies():
            to_columns = partial(look_up, self.hashes, directory_of(self.hashes))
            self.train = _joined(self._each(to_columns, pieces))
            self.validation = to_columns(to_hashes(training.validation.batch))
        else:
            to_rows = partial(_rows_by_definition, network)
            self.train = _joined(self._each(to_rows, training.train.batch.pieces(PIECE)))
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


def _add_ngrams(network: NBSVM, new: np.ndarray) -> None:
    """Widen the table. The n-grams that it had, from an earlier model, keep their weights."""
    old = network.hashes.numpy()
    hashes = np.sort(np.append(new, np.setdiff1d(old, new, assume_unique=True)))
    weights = torch.zeros(len(network.weights), len(hashes))
    weights[:, np.searchsorted(hashes, old)] = network.weights
    network.hashes, network.weights = torch.from_numpy(hashes), weights


@torch.no_grad()
def _rows_by_definition(network: NBSVM, batch: Batch) -> Rows:
    texts, columns, values = network.features(network.embed(batch.ids), batch)
    offsets = offsets_of(np.bincount(texts, minlength=len(batch)))
    return Rows(columns.int().numpy(), values.numpy(), offsets)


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
