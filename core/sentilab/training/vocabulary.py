"""The words that a new model knows. A checkpoint shows them, so they must name no customer."""

import re

import numpy as np

from sentilab.plugin import UNKNOWN, Batch, Config
from sentilab.text.words import WordTokenizer, hashed

SHOWN_FROM = 5  # different texts that must share a word, for it to be stored as it is
_WORTH_HASHING = 0.03  # rarer words are dropped, unless they make up this share of the texts
_MOST_PRETRAINED_WORDS = 60_000
_MOST_OWN_WORDS = 100_000
# Numbers and what is left of addresses. A table may hold shorter numbers than the texts may add.
_is_private, _is_private_in_a_table = (
    re.compile(rf"(\d\D*){{{digits}}}|\w@|@\w|//").search for digits in (3, 5)
)


def choose_words(
    seen: WordTokenizer,
    batch: Batch,
    distinct_rows: np.ndarray,
    pretrained: list[str],
    config: Config,
    parent: WordTokenizer | None,
) -> list[str]:
    """For the texts in `batch`, which holds the ids of `seen`. A parent's words keep their ids."""
    public = pretrained[:_MOST_PRETRAINED_WORDS] if config.keep_pretrained_words else []
    public = [word for word in public if word.isalpha() or not _is_private_in_a_table(word)]
    counts = np.bincount(batch.tokens, minlength=len(seen))
    # A handful of rows may hold every word just once.
    is_own = counts >= max(min(config.min_count, counts[1:].max(initial=0)), 1)
    if config.keep_pretrained_words:
        is_own[seen.lookup(pretrained)] = True
    is_own[[UNKNOWN, *seen.lookup(public)]] = False
    is_own[1:] &= [word.isalpha() or not _is_private(word) for word in seen.words]
    if parent:
        is_own[1:] &= parent.lookup(seen.words) == UNKNOWN
        public = [word for word, id in zip(public, parent.lookup(public), strict=True) if not id]

    own = np.flatnonzero(is_own)
    own = own[np.argsort(-counts[own], kind="stable")[:_MOST_OWN_WORDS]]
    is_shown = (_texts_with(is_own, batch, distinct_rows) >= SHOWN_FROM) | seen.is_punctuation
    shown, rare = own[is_shown[own]], own[~is_shown[own]]
    if counts[rare].sum() < _WORTH_HASHING * counts.sum():
        rare = rare[:0]
    return [
        *(parent.words if parent else []),
        *public,  # in the table's order, which tells nothing of the texts
        *(seen.words[id - 1] for id in shown),
        *sorted(hashed(seen.words[id - 1]) for id in rare),
    ]


def _texts_with(wanted: np.ndarray, batch: Batch, rows: np.ndarray) -> np.ndarray:
    """By id, for those that are wanted: how many of these rows hold the word."""
    is_counted = wanted[batch.tokens] & np.isin(np.arange(len(batch)), rows).repeat(batch.lengths)
    pairs = np.sort(batch.owners[is_counted] * len(wanted) + batch.tokens[is_counted])
    return np.bincount(pairs[np.diff(pairs, prepend=-1) > 0] % len(wanted), minlength=len(wanted))
