"""What each row should teach, and which rows validate instead."""

import math
from collections import Counter
from dataclasses import dataclass
from typing import Any

import numpy as np

from sentilab.data import Dataset, match_labels
from sentilab.errors import SentilabError
from sentilab.plugin import Batch, Examples


@dataclass(frozen=True)
class Targets:
    """Texts, each with a probability for each class and a weight."""

    texts: list[str]
    hashes: np.ndarray  # [texts], as in `Dataset.text_hashes`
    truth: np.ndarray  # [texts, classes] float32
    weights: np.ndarray  # [texts] float32

    @staticmethod
    def of(data: Dataset, classes: list[str], soft: Any = None, weights: Any = None) -> "Targets":
        """`soft` and `weights` come from the user. The columns of `soft` are `data.classes`."""
        spelt = match_labels(data.classes, classes).mapping
        own = np.eye(len(classes), dtype=np.float32)[
            [classes.index(spelt[x]) for x in data.classes]
        ]
        if soft is None:
            index = {label: row for row, label in enumerate(data.classes)}
            truth = own[[index[label] for label in data.labels]]
        else:
            truth = _checked("soft_targets", soft, len(data), len(data.classes)) @ own
            if not np.allclose(truth.sum(axis=1), 1, atol=0.01):
                raise SentilabError("Each row of soft_targets must add up to 1.")
        weights = np.ones(len(data)) if weights is None else weights
        return Targets(
            data.texts, data.text_hashes, truth, _checked("row_weights", weights, len(data))
        )

    def select(self, mask: np.ndarray) -> "Targets":
        texts = [self.texts[row] for row in np.flatnonzero(mask).tolist()]
        return Targets(texts, self.hashes[mask], self.truth[mask], self.weights[mask])

    def __add__(self, other: "Targets") -> "Targets":
        arrays = ("hashes", "truth", "weights")
        joined = (np.concatenate([getattr(self, a), getattr(other, a)]) for a in arrays)
        return Targets(self.texts + other.texts, *joined)

    def examples(self, batch: Batch) -> Examples:
        """`batch` holds these texts' tokens. Those that have none are left out."""
        if not (worded := batch.lengths > 0).all():
            return self.select(worded).examples(batch.select(np.flatnonzero(worded)))
        is_soft, is_weighted = (self.truth.max(axis=1) < 1).any(), (self.weights != 1).any()
        soft, weights = self.truth if is_soft else None, self.weights if is_weighted else None
        return Examples(batch, self.truth.argmax(axis=1), soft, weights)


def split(
    data: Dataset,
    validation: Dataset | None,
    share: float,
    seed: int,
    seen: np.ndarray,
    spare: np.ndarray,
) -> tuple[np.ndarray, Dataset]:
    """A mask of the rows that train, and the rows that validate.

    `seen` holds the hashes of the texts that earlier models were trained on. They never validate.
    `spare` holds those that validated them, which are the first choice to validate again.
    """
    if validation is None:
        _, held_out = data.split(share, seed)  # which also refuses classes that are too small
        if not (new := ~np.isin(data.text_hashes, seen)).all():
            order = np.random.default_rng(seed).permutation(np.flatnonzero(new))
            labels, is_spare = np.array(data.labels)[order], np.isin(data.text_hashes[order], spare)
            chosen = []
            for label, usual in Counter(held_out.labels).items():
                again, added = (order[(labels == label) & own] for own in (is_spare, ~is_spare))
                chosen += [*again, *added[: math.ceil(share * len(added))]][:usual]
            held_out = data.select(np.isin(data.text_hashes, data.text_hashes[chosen]))
    else:
        if len(data.classes) < 2:
            raise SentilabError(
                f"Training needs two or more classes, and every row is {data.classes[0]!r}."
            )
        trained_on = np.append(data.text_hashes, seen)
        held_out = validation.select(~np.isin(validation.text_hashes, trained_on))
    if not len(held_out):
        raise SentilabError(
            "No row is left to validate on, as this model or one that it learns from is trained "
            "on every one. Add rows that are new."
        )
    return ~np.isin(data.text_hashes, held_out.text_hashes), held_out


def _checked(name: str, given: Any, *shape: int) -> np.ndarray:
    try:
        array = np.asarray(given, np.float32)
    except (TypeError, ValueError):
        raise SentilabError(f"Give {name} as an array of numbers.") from None
    if array.shape != shape:
        raise SentilabError(f"{name} has the shape {array.shape}, and the data needs {shape}.")
    if not (np.isfinite(array).all() and array.min() >= 0 and array.any()):
        raise SentilabError(f"{name} must hold finite numbers, none below 0 and not all 0.")
    return array
