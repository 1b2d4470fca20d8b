"""Learning from a teacher's probabilities (Hinton et al., 2015)."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

import numpy as np

from sentilab.data import Dataset, match_labels, read_texts
from sentilab.errors import OptionError, SentilabError
from sentilab.model import Model, as_texts
from sentilab.training.rows import Targets

Texts = Iterable[str] | Dataset | str | Path  # or a file of them

_TEACHERS_SHARE = 0.5  # of the target of a row that also has a label
_FEWEST_TEXTS = 10


def texts_in(unlabelled: Texts) -> list[str]:
    if isinstance(unlabelled, str | Path):
        return read_texts(unlabelled)
    return unlabelled.texts if isinstance(unlabelled, Dataset) else as_texts(unlabelled)


def teachers_columns(teacher: Model, classes: list[str]) -> list[int]:
    """The teacher's column for each class. It may have further classes, which are left out."""
    try:
        spelt = match_labels(classes, teacher.labels).mapping
    except OptionError as error:
        raise OptionError(f"{teacher.name}: {error.cause}", error.option, error.remedy) from None
    return [teacher.labels.index(spelt[label]) for label in classes]


def softened(rows: Targets, teacher: Model, classes: list[str]) -> Targets:
    """Labelled rows, whose targets are moved towards the teacher's where it can read them."""
    probabilities, has_label = _ask(teacher, rows.texts, classes)
    share = _TEACHERS_SHARE * has_label[:, None].astype(np.float32)
    return replace(rows, truth=share * probabilities + (1 - share) * rows.truth)


def taught(texts: list[str], teacher: Model, classes: list[str]) -> Targets:
    """Unlabelled texts with the teacher's probabilities, less those that it cannot read."""
    probabilities, has_label = _ask(teacher, texts, classes)
    if not has_label.any():
        raise SentilabError(f"{teacher.name} knows none of the words of the unlabelled texts.")
    readable = [texts[row] for row in np.flatnonzero(has_label).tolist()]
    hashes = Dataset(readable, ["any"] * len(readable)).text_hashes
    return Targets(readable, hashes, probabilities[has_label], np.ones(len(readable), np.float32))


def hold_out(rows: Targets, share: float, seed: int, seen: np.ndarray) -> np.ndarray:
    """A mask of validation rows, for when there are no labels to stratify by."""
    new = np.setdiff1d(rows.hashes, seen)
    if len(new) < _FEWEST_TEXTS:
        raise SentilabError(
            f"Distilling without labels needs {_FEWEST_TEXTS} or more different texts that the "
            f"teacher can read and was not trained on, and there are {len(new)}."
        )
    chosen = np.random.default_rng(seed).permutation(new)[: max(round(share * len(new)), 1)]
    return np.isin(rows.hashes, chosen)


def _ask(teacher: Model, texts: list[str], classes: list[str]) -> tuple[np.ndarray, np.ndarray]:
    columns, answers = teachers_columns(teacher, classes), teacher.answer(texts)
    kept = answers.probabilities[:, columns] + 1e-12
    return (kept / kept.sum(axis=1, keepdims=True)).astype(np.float32), answers.has_label
