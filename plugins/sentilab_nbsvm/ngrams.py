"""Kernels that turn tokens into sparse rows of n-grams, which training and scoring share."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from sentilab.plugin import UNKNOWN, Batch
from sentilab.plugin.kernels import kernel, parallel_map
from sentilab_nbsvm.hashing import HASH_BITS, MIXER, UNUSED_BITS

PIECE = 100_000  # tokens that one thread takes at a time
Strengths = Callable[[Batch], np.ndarray]  # what an n-gram counts for, by its first token


class Rows(NamedTuple):
    """Each text's distinct n-grams, end to end: as hashes, or as columns of a table."""

    ngrams: np.ndarray  # int32
    strengths: np.ndarray  # float32, one for each of `ngrams`
    offsets: np.ndarray  # [texts + 1] int64


def score(
    batch: Batch, strengths: Strengths, longest: int, hashes: np.ndarray, weights: np.ndarray
) -> np.ndarray:
    """[texts, classes]: the weighted sum of each text's n-grams."""
    directory = directory_of(hashes)

    def score_piece(piece: Batch) -> np.ndarray:
        return sums(look_up(hashes, directory, hashed(strengths, longest, piece)), weights)

    return np.concatenate(parallel_map(score_piece, batch.pieces(PIECE)))


def hashed(strengths: Strengths, longest: int, batch: Batch) -> Rows:
    tokens = batch.tokens.astype(np.int32, copy=False)
    return _hashed(tokens, strengths(batch), batch.text_offsets, longest)


@kernel
def _hashed(
    tokens: np.ndarray, by_token: np.ndarray, text_offsets: np.ndarray, longest: int
) -> Rows:
    ngrams, offsets = np.empty(longest * len(tokens), np.int32), np.zeros_like(text_offsets)
    strengths = np.empty(len(ngrams), np.float32)
    # A set by open addressing, of indices into `ngrams`. Those of earlier texts count as empty.
    bits = int(np.log2(longest * np.diff(text_offsets).max() + 1)) + 3
    slots, count = np.full(1 << bits, -1, np.int32), 0
    for text in range(len(text_offsets) - 1):
        start, end = offsets[text], text_offsets[text + 1]
        # Backwards, so that a repeated n-gram is first met where it is strongest.
        for first in range(end - 1, text_offsets[text] - 1, -1):
            mixed = np.uint64(0)
            for token in tokens[first : min(first + longest, end)]:
                if token == UNKNOWN:
                    break
                mixed = (mixed ^ np.uint64(token)) * MIXER
                ngram = np.int32(mixed >> UNUSED_BITS)
                slot = mixed >> np.uint64(64 - bits)
                while slots[slot] >= start and ngrams[np.uintp(slots[slot])] != ngram:
                    slot = (slot + np.uint64(1)) & np.uint64(len(slots) - 1)
                if slots[slot] < start:
                    slots[slot], ngrams[np.uintp(count)] = count, ngram
                    strengths[np.uintp(count)] = by_token[first]
                    count += 1
        offsets[text + 1] = count
    return Rows(ngrams[:count], strengths[:count], offsets)


@kernel
def directory_of(hashes: np.ndarray) -> np.ndarray:
    """Where the hashes with each value of the top bits start. About one hash has each value."""
    bits = int(np.log2(len(hashes) + 1)) + 1
    directory = np.zeros((1 << bits) + 1, np.int32)
    for ngram in hashes:
        directory[np.uintp(ngram >> (HASH_BITS - bits)) + np.uintp(1)] += 1
    for top in range(1 << bits):
        directory[top + 1] += directory[top]
    return directory


@kernel
def look_up(hashes: np.ndarray, directory: np.ndarray, rows: Rows) -> Rows:
    """Rows of hashes as rows of columns in `hashes`, without the n-grams that it lacks."""
    shift = HASH_BITS - int(np.log2(len(directory)))
    columns, strengths = np.empty_like(rows.ngrams), np.empty_like(rows.strengths)
    offsets, count = np.zeros_like(rows.offsets), np.uintp(0)
    for text in range(len(offsets) - 1):
        for at in entries(rows, text):
            top = np.uintp(rows.ngrams[at] >> shift)
            for column in range(np.uintp(directory[top]), np.uintp(directory[top + np.uintp(1)])):
                if hashes[column] == rows.ngrams[at]:
                    columns[count], strengths[count] = column, rows.strengths[at]
                    count += np.uintp(1)
                    break
        offsets[text + 1] = count
    return Rows(columns[:count], strengths[:count], offsets)


@kernel
def sums(rows: Rows, weights: np.ndarray) -> np.ndarray:
    """[texts, classes], from rows of columns and weights [classes, ngrams]."""
    totals = np.empty((len(rows.offsets) - 1, len(weights)), np.float32)
    for label in range(len(weights)):
        for text in range(len(totals)):
            totals[text, label] = dot(rows, text, weights[label])
    return totals


@kernel
def dot(rows: Rows, text: int, weights: np.ndarray) -> float:
    total = 0.0
    for at in entries(rows, text):
        total += rows.strengths[at] * weights[np.uintp(rows.ngrams[at])]
    return total


@kernel
def entries(rows: Rows, text: int) -> range:
    """Where a text's n-grams lie. Unsigned indices spare numba a test for negative ones."""
    return range(np.uintp(rows.offsets[text]), np.uintp(rows.offsets[text + 1]))
