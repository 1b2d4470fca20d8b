"""The form that every format is read into and written from: named columns and a stream of rows."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

Row = Sequence[Any]
SheetChoice = str | int | None  # of a workbook: a sheet's name or position, or "all"

CHUNK_ROWS = 4096
CHUNK_CHARACTERS = 2_000_000


@dataclass
class Chunk:
    rows: list[Row]
    original: Any = None  # the same rows as JSON objects or an Arrow batch, to write them back
    added: dict[str, list[Any]] = field(default_factory=dict)

    def full_rows(self) -> Iterable[Row]:
        """The rows followed by their added cells."""
        if not self.added:
            return self.rows
        added = zip(*self.added.values(), strict=True)
        return ([*row, *more] for row, more in zip(self.rows, added, strict=True))


@dataclass
class Sheet:
    format: str
    names: list[str]  # distinct and never blank; JSON Lines may append to them as it is read
    chunks: Iterator[Chunk]
    notes: list[str] = field(default_factory=list)  # complete once the chunks are used up
    header: Row | None = None  # the names as the file gives them
    above: Sequence[Row] = ()  # titles above the header
    below: Sequence[Row] = ()  # further rows of the header, as surveys have
    separator: str = ""
    is_csv: bool = False  # read from a CSV or TSV file, which a spreadsheet could already open
    container: Any = None  # what lies around the rows: other sheets, a JSON document, a schema
    added: list[str] = field(default_factory=list)
    stated_rows: int = 0  # where the format tells beforehand
    choices: list[str] = field(default_factory=list)  # of a workbook: what `sheet=` can be
    choice: str | None = None
    output_suffix: str = ""  # of the file that is being written

    def top_rows(self) -> list[Row]:
        """The titles and the header, with the added columns' names."""
        titles = [row if any(row) else [] for row in self.above]
        below = [[*row, *[""] * len(self.added)] for row in self.below]
        return [*titles, [*(self.header or self.names), *self.added], *below]


def batched(rows: Iterable[Row]) -> Iterator[list[Row]]:
    """Rows in lists that are bounded both in length and in characters."""
    batch: list[Row] = []
    characters = 0
    for row in rows:
        batch.append(row)
        for cell in row:
            characters += len(cell) + 1 if type(cell) is str else 8
        if len(batch) == CHUNK_ROWS or characters > CHUNK_CHARACTERS:
            yield batch
            batch, characters = [], 0
    if batch:
        yield batch


def distinct_names(names: Iterable[str], taken: Iterable[str] = ()) -> list[str]:
    """Number the names that repeat one another or one that is taken: label, label_2."""
    seen = {name.casefold() for name in taken}
    copies: dict[str, int] = {}
    result = []
    for name in names:
        free = name
        while free.casefold() in seen:
            copies[name] = copies.get(name, 1) + 1
            free = f"{name}_{copies[name]}"
        seen.add(free.casefold())
        result.append(free)
    return result
