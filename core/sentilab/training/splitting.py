"""Which rows train, and which validate."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from sentilab.data import Dataset, match_labels
from sentilab.errors import SentilabError


def split(
    data: Dataset, validation: Dataset | None, share: float, seed: int, seen: Sequence[np.ndarray]
) -> tuple[Dataset, Dataset]:
    """The training rows and the validation rows.

    `seen` holds the hashes of the texts that earlier models were trained on. They never validate.
    """
    if validation is None:
        rows, held_out = data.split(share, seed)  # which also refuses classes that are too small
        new = ~np.isin(data.text_hashes, np.concatenate([np.zeros(0, np.uint64), *seen]))
        if new.all():
            return rows, held_out
        # As many rows of each class as usual, or as many as are new.
        order = np.random.default_rng(seed).permutation(np.flatnonzero(new))
        labels, usual = np.array(data.labels)[order], Counter(held_out.labels)
        chosen = np.concatenate([order[labels == label][:n] for label, n in usual.items()])
        held = np.isin(data.text_hashes, data.text_hashes[chosen])
        rows, held_out = data.select(~held), data.select(held)
    else:
        if len(data.classes) < 2:
            raise SentilabError(
                f"Training needs two or more classes, and every row is {data.classes[0]!r}."
            )
        spelt = match_labels(validation.classes, data.classes).mapping
        given = Dataset(validation.texts, [spelt[label] for label in validation.labels])
        trained_on = np.concatenate([data.text_hashes, *seen])
        rows, held_out = data, given.select(~np.isin(given.text_hashes, trained_on))
    if not len(held_out):
        raise SentilabError(
            "No row is left to validate on, as this model or one that it learns from is trained "
            "on every one. Add rows that are new."
        )
    return rows, held_out
