"""Labelled texts, ready to train on or to evaluate against."""

import copy
from collections import Counter
from collections.abc import Iterable, Mapping
from functools import cached_property
from hashlib import blake2b
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sentilab import limits
from sentilab.data.cells import cell_texts, counted, fold, quoted
from sentilab.data.labels import has_label, is_missing, merge_spellings, ordered, renamed
from sentilab.data.stars import star_groups
from sentilab.errors import OptionError, SentilabError


class Dataset:
    """Texts as typed, each with a label. Rows that lack either are left out and counted."""

    def __init__(
        self,
        texts: Iterable[Any],
        labels: Iterable[Any],
        *,
        name: str = "",
        columns: Mapping[str, Iterable[Any]] | None = None,
    ) -> None:
        self.name = name
        self.texts = _column("texts", texts)
        self.labels = merge_spellings(_column("labels", labels, len(self.texts)))
        self.columns = {
            str(title): _column(f"values of {title!r}", cells, len(self.texts))
            for title, cells in (columns or {}).items()
        }
        self.skipped: dict[str, int] = {}
        self.notes: list[str] = []
        self._ungrouped: tuple[Dataset, int] | None = None  # what `group_stars` was given
        limits.check_texts(self.texts)
        self.skip("no text", [not text or text.isspace() for text in self.texts])
        self.skip("no label", [is_missing(label) for label in self.labels])
        self._check_labels()

    def __len__(self) -> int:
        return len(self.texts)

    def __repr__(self) -> str:
        return f"<Dataset {self.name!r}: {counted(len(self), 'row')}; {quoted(self.classes)}>"

    @cached_property
    def classes(self) -> list[str]:
        """The distinct labels, from bad to good where that is known, else alphabetically."""
        return ordered(self.labels)

    @cached_property
    def text_hashes(self) -> NDArray[np.uint64]:
        """One number per row, equal for texts that differ only in case and spacing."""
        digests = b"".join(_digest(_bytes(fold(text))) for text in self.texts)
        return np.frombuffer(digests, dtype="<u8")

    @cached_property
    def fingerprint(self) -> str:
        """Tells these texts and labels, in this order, from any others."""
        return _digest(self.text_hashes.tobytes() + _bytes("\n".join(self.labels))).hex()

    @property
    def skipped_notes(self) -> list[str]:
        return [f"Skipped {counted(n, 'row')} with {why}." for why, n in self.skipped.items()]

    def select(self, rows: Iterable[Any]) -> "Dataset":
        """The rows at these positions, or those that a mask of booleans marks."""
        chosen = np.asarray(rows if isinstance(rows, np.ndarray) else list(rows))
        part = copy.copy(self)
        part.skipped, part.notes = dict(self.skipped), list(self.notes)
        part._ungrouped = None
        part._keep(np.flatnonzero(chosen) if chosen.dtype == bool else chosen.astype(np.intp))
        return part

    def split(self, fraction: float, seed: int = 0) -> tuple["Dataset", "Dataset"]:
        """Hold out about `fraction` of each class, never parting the repeats of a text."""
        if not 0 < fraction < 1:
            raise SentilabError(f"The share to hold out must lie between 0 and 1, not {fraction}.")
        if len(self.classes) < 2:
            raise SentilabError(
                f"Every row has the label {quoted(self.classes)}. Training needs at least two "
                "classes: add rows of another class, or choose another label column."
            )
        counts = Counter(self.labels)
        rarest_first = sorted(self.classes, key=counts.__getitem__)
        rank = {label: position for position, label in enumerate(rarest_first)}
        ranks = np.array([rank[label] for label in self.labels])
        held = _hold_out(self.text_hashes, ranks, fraction, seed)
        on_both_sides = set(np.intersect1d(ranks[held], ranks[~held]).tolist())
        if small := [label for label in self.classes if rank[label] not in on_both_sides]:
            raise OptionError(
                f"Too few rows to split: {quoted(small)} "
                f"({counted(sum(counts[label] for label in small), 'row')}). Each class needs at "
                "least two different texts of its own.",
                "map",
                "Add some, or rename the class or leave it out (--map on the command line).",
            )
        return self.select(~held), self.select(held)

    def group_stars(self, classes: int) -> "Dataset":
        """Ratings as negative, neutral and positive. Two classes leave out the neutral rows."""
        if classes not in (2, 3):
            raise SentilabError(f"Star ratings can be grouped into 2 or 3 classes, not {classes}.")
        if not (group := star_groups(self.labels)):
            raise OptionError(
                f"The labels {quoted(self.classes)} are not star ratings or a survey's scale.",
                "stars",
                "Choose the rating column with --label, or leave out --stars.",
            )
        grouped = self.select(range(len(self)))
        grouped.labels = [group.get(label, "") for label in self.labels]
        strays = quoted(label for label in self.classes if label not in group)
        grouped.skip(f"a stray rating ({strays})", [not label for label in grouped.labels])
        if classes == 2:
            grouped.skip("a middle rating", [label == "neutral" for label in grouped.labels])
        grouped._check_labels()
        parts = [
            f"{', '.join(x for x in ordered(group) if group[x] == label)} as {label}"
            for label in grouped.classes
        ]
        grouped.notes.append(f"Grouped the ratings: {'; '.join(parts)}.")
        grouped._ungrouped = self, classes
        return grouped

    def relabel(self, mapping: Mapping[str, str]) -> "Dataset":
        """Rename or merge classes. One that is mapped to "" is left out.

        After `group_stars`, the mapping may also name the ratings, which are then grouped anew.
        """
        if self._ungrouped:
            ratings, classes = self._ungrouped
            early = {a: b for a, b in mapping.items() if not has_label(self.classes, a)}
            if early := {a: b for a, b in early.items() if ratings.has_label(a)}:
                late = {a: b for a, b in mapping.items() if a not in early}
                return ratings.relabel(early).group_stars(classes).relabel(late)
        changed = self.select(range(len(self)))
        changed.labels = renamed(self.labels, mapping)
        changed.skip("a label mapped to nothing", [not label for label in changed.labels])
        changed._check_labels()
        return changed

    def has_label(self, label: str) -> bool:
        """Whether `relabel` would find this label."""
        ratings = self._ungrouped[0].classes if self._ungrouped else []
        return has_label([*self.classes, *ratings], label)

    def skip(self, reason: str, unusable: list[bool]) -> None:
        """Leave out the marked rows, and count them under `reason`."""
        if count := sum(unusable):
            self.skipped[reason] = self.skipped.get(reason, 0) + count
            self._keep(np.flatnonzero(np.logical_not(unusable)))

    def _keep(self, rows: NDArray[np.intp]) -> None:
        positions = rows.tolist()
        self.texts = [self.texts[row] for row in positions]
        self.labels = [self.labels[row] for row in positions]
        self.columns = {
            title: [cells[row] for row in positions] for title, cells in self.columns.items()
        }
        vars(self).pop("classes", None)
        vars(self).pop("fingerprint", None)
        if "text_hashes" in vars(self):
            self.text_hashes = self.text_hashes[rows]

    def _check_labels(self) -> None:
        if not self.texts:
            reasons = "".join(f"; {count:,} with {why}" for why, count in self.skipped.items())
            raise SentilabError(f"No row has both a text and a label{reasons}.")
        distinct = dict.fromkeys(self.labels)
        if looks_like_ids(len(distinct), len(self)):
            raise SentilabError(
                f"The labels look like ids or free text, not classes: {len(distinct):,} different "
                f"values in {len(self):,} rows ({quoted(distinct, 3)}). Choose a label column "
                f"with a few classes, {limits.MAX_CLASSES} at most."
            )


def looks_like_ids(distinct: int, rows: int) -> bool:
    return distinct > limits.MAX_CLASSES or distinct > max(10, 0.8 * rows)


def _column(what: str, cells: Iterable[Any], length: int | None = None) -> list[str]:
    one_column = isinstance(cells, Iterable) and getattr(cells, "ndim", 1) == 1
    if not one_column or isinstance(cells, str | bytes):
        raise SentilabError(f"Give the {what} as a list or one column, with a value for each row.")
    column = cell_texts(cells)
    if length not in (None, len(column)):
        raise SentilabError(f"There are {length:,} texts but {len(column):,} {what}.")
    return column


def _hold_out(
    hashes: NDArray[np.uint64], ranks: NDArray[np.int_], fraction: float, seed: int
) -> NDArray[np.bool_]:
    """Mark rows to hold out. A text's repeats move as one, with the lowest of their classes."""
    _, text_of_row, repeats = np.unique(hashes, return_inverse=True, return_counts=True)
    rank_of_text = np.full(len(repeats), ranks.max())
    np.minimum.at(rank_of_text, text_of_row, ranks)
    held = np.zeros(len(repeats), dtype=bool)
    generator = np.random.default_rng(seed % 2**64)
    for rank in np.unique(rank_of_text):
        texts = generator.permutation(np.flatnonzero(rank_of_text == rank))
        sizes = repeats[texts]
        count = np.searchsorted(sizes.cumsum() - sizes / 2, fraction * sizes.sum())
        held[texts[: min(max(int(count), 1), len(texts) - 1)]] = True
    return held[text_of_row]


def _bytes(text: str) -> bytes:
    return text.encode(errors="surrogatepass")


def _digest(data: bytes) -> bytes:
    return blake2b(data, digest_size=8).digest()
