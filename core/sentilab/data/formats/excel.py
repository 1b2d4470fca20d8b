"""Excel and OpenDocument workbooks: which sheets to read, and where their scores go."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from itertools import chain, islice
from typing import IO, Any

from sentilab import limits
from sentilab.data.cells import cell_texts, find_name, fold, quoted
from sentilab.data.clues import is_total
from sentilab.data.formats import xlsx
from sentilab.data.formats.unpacker import unpack, workbook_sheets
from sentilab.data.header import (
    SAMPLE_ROWS,
    column_names,
    find_start,
    start_notes,
    without_blank_end,
)
from sentilab.data.sheet import Chunk, Row, Sheet, SheetChoice, batched, distinct_names
from sentilab.data.source import Source
from sentilab.errors import OptionError, SentilabError

_ZIP, _OLD_EXCEL = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
_PLAIN_NUMBER = re.compile(r"-?(0|[1-9]\d{0,10})(\.\d{0,3}[1-9])?")


class Worksheet:
    """One sheet of a workbook, and the table in it."""

    def __init__(self, title: str, visible: bool, corner: tuple[int, int], rows: list[Row]) -> None:
        self.title, self.visible, self.rows = title, visible, rows
        self.top, self.left = corner  # the empty rows and columns before `rows`
        grid, width = [cell_texts(row) for row in rows[:SAMPLE_ROWS]], len(rows[0]) if rows else 0
        self.start = find_start(grid)
        self.header = rows[self.start.row] if self.start.has_header else None
        self.names = column_names(self.header, width)
        self.notes = start_notes(grid, self.start)
        self.body = list(without_blank_end(rows[self.start.body :], width))

    @cached_property
    def characters(self) -> dict[str, int]:
        """How much text each column holds, by its folded name."""
        return {
            fold(name): sum(len(row[x]) for row in self.body if isinstance(row[x], str))
            for x, name in enumerate(self.names)
        }

    def shares_columns(self, other: "Worksheet") -> bool:
        """Whether the other has this sheet's wordiest column, and most columns are in both."""
        own, others = self.characters, other.characters.keys()
        if not (self.header and other.header):
            return self.header == other.header and self.names == other.names
        return max(own, key=own.__getitem__) in others and len(others & own) >= len(others ^ own)


@dataclass
class Workbook:
    file: bytes
    sheets: list[Worksheet]
    read: list[Worksheet]


def recognises(source: Source) -> bool:
    return source.head.startswith((_ZIP, _OLD_EXCEL))


def read(source: Source, choice: SheetChoice = None) -> Sheet:
    """The chosen sheet, or else the visible sheets that share their columns, as one table."""
    file = source.whole().read()
    sheets = _load(file)
    visible = {sheet.title: sheet for sheet in sheets if sheet.visible and sheet.body}
    if not visible:
        raise SentilabError("The file has no rows of data.")
    groups = ([b for b in visible.values() if a.shares_columns(b)] for a in visible.values())
    chosen = max(groups, key=lambda group: sum(sum(x.characters.values()) for x in group))
    every = "*" if "all" in map(fold, visible) else "all"  # no sheet can be called *
    choices = [every] * (len(chosen) > 1) + list(visible)
    if choice is not None and fold(str(choice)) not in ("", "*", every):
        if (title := find_name(list(visible), choice)) is None:
            raise OptionError(
                f"No visible sheet with rows is called {choice!r}. "
                f"The sheets are {quoted(visible, 40)}.",
                "sheet",
                "Choose one with --sheet (sheet= in Python).",
            )
        chosen = [visible[title]]

    table = _one(chosen[0]) if len(chosen) == 1 else _stacked(chosen)
    table.container, table.choices = Workbook(file, sheets, chosen), choices
    table.choice = chosen[0].title if len(chosen) == 1 else every
    if len(visible) > 1:
        others = quoted(title for title, sheet in visible.items() if sheet not in chosen)
        titles = f"sheet{'s' * (len(chosen) > 1)} {quoted(sheet.title for sheet in chosen)}"
        table.notes.append(f"Read the {titles}{others and f', and not {others}'}.")
    return table


def write(stream: IO[bytes], sheet: Sheet) -> None:
    if sheet.format == "excel":
        stream.write(_scored_copy(sheet))
        return
    rows = chain(sheet.top_rows(), chain.from_iterable(map(Chunk.full_rows, sheet.chunks)))
    typed = (list(map(_typed, row)) for row in rows) if sheet.format == "delimited" else rows
    stream.write(xlsx.new_workbook({"Sheet1": typed}))


def _load(file: bytes) -> list[Worksheet]:
    try:
        [sheets] = unpack(workbook_sheets, limits.MAX_UNPACKING_MEMORY, file, limits.MAX_CELLS)
    except ValueError as error:
        raise SentilabError(
            f"This is not a workbook that can be opened ({error}). Unpack it if it is an archive; "
            "otherwise save it again, with no password and no stray cells far from the table."
        ) from error
    return [Worksheet(*sheet) for sheet in sheets]


def _one(sheet: Worksheet) -> Sheet:
    above, below = sheet.start.around_header(sheet.rows)
    chunks = map(Chunk, batched(sheet.body))
    return Sheet("excel", sheet.names, chunks, sheet.notes, sheet.header, above, below)


def _stacked(sheets: list[Worksheet]) -> Sheet:
    """Several sheets' rows, lined up by their columns' names, and a column naming the sheet."""
    names: dict[str, str] = {}
    for sheet in sheets:
        names |= {fold(name): name for name in sheet.names if fold(name) not in names}
        if is_total(cell_texts(sheet.body[-1])):
            sheet.body.pop()
            sheet.notes.append("Passed over the total at the end of a sheet.")

    def rows() -> Iterator[Row]:
        for sheet in sheets:
            own = {fold(name): x for x, name in enumerate(sheet.names)}
            for row in sheet.body:
                yield [*(row[own[name]] if name in own else "" for name in names), sheet.title]

    notes = list(dict.fromkeys(note for sheet in sheets for note in sheet.notes))
    return Sheet(
        "excel", distinct_names([*names.values(), "sheet"]), map(Chunk, batched(rows())), notes
    )


def _scored_copy(table: Sheet) -> bytes:
    book: Workbook = table.container
    scores = chain.from_iterable(zip(*chunk.added.values(), strict=True) for chunk in table.chunks)
    added: dict[int, Mapping[int, Row]] = {}
    for sheet in book.read:
        rows: dict[int, Row] = {sheet.top + sheet.start.row: table.added} if sheet.header else {}
        rows.update(enumerate(islice(scores, len(sheet.body)), sheet.top + sheet.start.body))
        added[book.sheets.index(sheet)] = rows
    next(scores, None)  # runs the chunks to their end, where the last rows are counted
    if not book.read[0].header:
        table.notes.append(
            f"With no header to name them, the new columns are {quoted(table.added)}."
        )
    if (kind := xlsx.workbook_type(book.file)) and table.output_suffix in (kind, ""):
        return xlsx.with_columns(book.file, added)
    table.notes.append("Copied the workbook's values only. From an .xlsx file, everything is kept.")
    values: dict[str, list[Row]] = {
        sheet.title: [*[[]] * sheet.top, *([*[""] * sheet.left, *row] for row in sheet.rows)]
        for sheet in book.sheets
    }
    hidden = [sheet.title for sheet in book.sheets if not sheet.visible]
    return xlsx.with_columns(xlsx.new_workbook(values, hidden), added)


def _typed(cell: Any) -> Any:
    """Text files have no types, so there a plainly written number is taken to be one."""
    return Decimal(cell) if type(cell) is str and _PLAIN_NUMBER.fullmatch(cell) else cell
