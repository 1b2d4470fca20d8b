"""A file's cells as text, before its text and label columns are chosen."""

import random
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import compress, islice

from sentilab import limits
from sentilab.data.cells import cell_texts, counted
from sentilab.data.clues import is_total
from sentilab.data.columns import Column, Proposal, find_column, is_label, propose, undecided
from sentilab.data.dataset import Dataset
from sentilab.data.sheet import Sheet
from sentilab.data.stars import are_ratings
from sentilab.errors import SentilabError

_SAMPLE_ROWS = 2000
_FILLED_ROWS = 20


@dataclass(repr=False)
class Table:
    name: str
    columns: dict[str, list[str]]
    notes: list[str] = field(default_factory=list)
    lacking: dict[str, str] = field(default_factory=dict)  # by column: a stacked file without it
    sheets: list[str] = field(default_factory=list)  # of a workbook: each value for `sheet=`
    sheet: str | None = None  # the one of those that was read
    file_column: str | None = None  # names each row's file, where several were read

    @classmethod
    def from_sheet(cls, name: str, sheet: Sheet) -> "Table":
        columns: dict[str, list[str]] = {}
        rows = size = 0
        limits.check_unpacked(cells=sheet.stated_rows * len(sheet.names))
        for chunk in sheet.chunks:
            limits.check_unpacked(cells=(rows + len(chunk.rows)) * len(sheet.names))
            for title, cells in zip(sheet.names, zip(*chunk.rows, strict=True), strict=True):
                texts = cell_texts(cells)
                size += sum(map(len, texts))
                if title not in columns:
                    columns[title] = [""] * rows
                columns[title] += texts
            rows += len(chunk.rows)
            limits.check_unpacked(size)
        return cls(name, columns, sheet.notes, sheets=sheet.choices, sheet=sheet.choice)

    @classmethod
    def stack(cls, name: str, tables: Sequence["Table"]) -> "Table":
        """Several tables as one, their columns lined up by name."""
        columns: dict[str, list[str]] = {title: [] for table in tables for title in table.names}
        limits.check_unpacked(cells=len(columns) * sum(map(len, tables)))
        for table in tables:
            for title, cells in columns.items():
                cells += table.columns.get(title) or [""] * len(table)
        notes = [f"{table.name}: {note}" for table in tables for note in table.notes]
        lacking = {c: table.name for table in tables for c in columns if c not in table.columns}
        return cls(name, columns, notes, lacking)

    @property
    def names(self) -> list[str]:
        return list(self.columns)

    def __len__(self) -> int:
        return len(next(iter(self.columns.values()), ()))

    def __repr__(self) -> str:
        return f"<Table {self.name!r}: {counted(len(self), 'row')}; {self.names}>"

    def head(self, n: int = 5) -> list[list[str]]:
        return [list(row) for row in zip(*(c[:n] for c in self.columns.values()), strict=True)]

    def is_rated(self, column: str | None) -> bool:
        """Whether this column holds ratings that `stars` can group."""
        return are_ratings(self.columns.get(column or "", ()))

    def propose(self, text: Column | None = None, label: Column | None = None) -> Proposal:
        """The likeliest text and label columns, given any that the user has chosen."""
        length = len(self) - self._ends_in_total()
        rows = set(random.Random(0).sample(range(length), min(length, _SAMPLE_ROWS)))
        for cells in self.columns.values():  # chance would miss a column with few cells filled in
            rows.update(islice(compress(range(length), cells), _FILLED_ROWS))
        sample = {name: [cells[row] for row in rows] for name, cells in self.columns.items()}
        chosen = (None if c is None else find_column(self.names, c) for c in (text, label))
        proposal = propose(sample, *chosen)
        if proposal.label is None and proposal.label_candidates == [self.file_column]:
            return replace(proposal, label=self.file_column)  # a file for each class
        return proposal

    def dataset(
        self, text: Column | None = None, label: Column | None = None, stars: int | None = None
    ) -> Dataset:
        """The labelled texts. `stars` groups ratings into 2 or 3 classes."""
        text, label = self._choose(text, label, stars)
        for column in {text, label} & self.lacking.keys():
            raise SentilabError(
                f"{self.lacking[column]} has no column {column!r}, so none of its rows would be "
                "read. Give the files the same columns, or use one at a time."
            )
        end = len(self) - self._ends_in_total()
        columns = {name: cells[:end] for name, cells in self.columns.items()}
        data = Dataset(columns.pop(text), columns.pop(label), name=self.name, columns=columns)
        if end < len(self):
            data.skipped["a total"] = 1
        if label in data.classes:  # files that were joined end to end repeat their header
            pairs = zip(data.texts, data.labels, strict=True)
            data.skip("a repeated header", [pair == (text, label) for pair in pairs])
        data.notes = [*self.notes, f"The text is in {text!r} and the label in {label!r}."]
        return data if stars is None else data.group_stars(stars)

    def _ends_in_total(self) -> bool:
        return len(self) > 1 and is_total(cells[-1] for cells in self.columns.values())

    def _choose(
        self, text: Column | None, label: Column | None, stars: int | None
    ) -> tuple[str, str]:
        proposal = self.propose(text, label)
        if len(self.columns) == 1:
            raise SentilabError(
                f"{self.name} has only the column {self.names[0]!r}, so no labels. Add a label "
                "column, or give one file for each class."
            )
        if proposal.text is None:
            raise undecided("text", proposal.text_candidates, self.names)
        if stars is not None and label is None:
            rated = {c: self.columns[c] for c in proposal.label_candidates if self.is_rated(c)}
            # Small counts, as of retweets, look like ratings too, but they start at 0.
            ratings = [c for c, cells in rated.items() if is_label(c, cells) or "0" not in cells]
            if len(ratings) == 1:
                return proposal.text, ratings[0]
        if proposal.label is None:
            raise undecided("label", proposal.label_candidates, self.names)
        if proposal.text == proposal.label:
            raise SentilabError(f"{proposal.text!r} cannot be both the text and the label column.")
        return proposal.text, proposal.label
