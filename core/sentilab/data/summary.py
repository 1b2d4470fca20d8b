"""A look at a data set before training on it."""

from collections import Counter, defaultdict
from dataclasses import dataclass

import numpy as np

from sentilab.data.cells import quoted
from sentilab.data.dataset import Dataset

_EXAMPLES = 5
_FEW = 10  # rows of a class


@dataclass(frozen=True)
class Lengths:
    """Of the texts, in characters."""

    shortest: int
    median: int
    mean: float
    longest: int


@dataclass(frozen=True)
class Example:
    text: str
    label: str


@dataclass(frozen=True)
class Conflict:
    text: str
    labels: list[str]


@dataclass(frozen=True)
class Preview:
    name: str
    rows: int
    first_rows: list[Example]
    class_counts: dict[str, int]
    majority_share: float  # the accuracy of always answering with the commonest class
    lengths: Lengths
    skipped: dict[str, int]
    repeats: int  # rows whose text is in an earlier row, ignoring case and spacing
    conflicts: int  # texts that have more than one label
    conflict_examples: list[Conflict]
    remarks: list[str]  # the data's notes and the figures above, in sentences


def preview(dataset: Dataset, first: int = _EXAMPLES) -> Preview:
    texts, labels = dataset.texts, dataset.labels
    counts = Counter(labels)
    lengths = np.array([len(text) for text in texts] or [0])
    rows_of_text = defaultdict(list)
    for row, digest in enumerate(dataset.text_hashes.tolist()):
        rows_of_text[digest].append(row)
    conflicts = [
        Conflict(texts[rows[0]], sorted(given, key=dataset.classes.index))
        for rows in rows_of_text.values()
        if len(given := {labels[row] for row in rows}) > 1
    ]
    sizes = Lengths(
        int(lengths.min()), int(np.median(lengths)), float(lengths.mean()), int(lengths.max())
    )
    repeats = len(dataset) - len(rows_of_text)
    remarks = [
        *dataset.notes,
        *dataset.skipped_notes,
        f"Texts have {sizes.shortest:,} to {sizes.longest:,} characters, "
        f"and half have up to {sizes.median:,}.",
    ]
    if rare := [label for label in dataset.classes if counts[label] < min(_FEW, len(dataset) / 50)]:
        remarks.append(f"Few rows are {quoted(rare)}. Rename a slip, or leave its class out.")
    if repeats:
        remarks.append(f"Repeats of an earlier text: {repeats:,}. A split keeps them together.")
    if conflicts:
        remarks.append(f"Texts with conflicting labels: {len(conflicts):,}.")
    return Preview(
        name=dataset.name,
        rows=len(dataset),
        first_rows=list(map(Example, texts[:first], labels[:first])),
        class_counts={label: counts[label] for label in dataset.classes},
        majority_share=max(counts.values()) / len(dataset) if counts else 0,
        lengths=sizes,
        skipped=dict(dataset.skipped),
        repeats=repeats,
        conflicts=len(conflicts),
        conflict_examples=conflicts[:_EXAMPLES],
        remarks=remarks,
    )
