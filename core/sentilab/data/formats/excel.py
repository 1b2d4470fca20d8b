"""Excel and OpenDocument workbooks."""

import datetime
import math
import re
from decimal import Decimal
from itertools import chain
from typing import IO, Any

from sentilab import limits
from sentilab.data.cells import cell_text, cell_texts, quoted
from sentilab.data.formats.unpacker import unpack, workbook_sheets
from sentilab.data.header import (
    SAMPLE_ROWS,
    column_names,
    find_start,
    start_notes,
    without_blank_end,
)
from sentilab.data.sheet import Chunk, Row, Sheet, batched
from sentilab.data.source import Source
from sentilab.errors import SentilabError

_ZIP, _OLD_EXCEL = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
_MOST_ROWS, _MOST_COLUMNS, _MOST_CHARACTERS = 1_048_576, 16_384, 32_767
_PLAIN_NUMBER = re.compile(r"-?(0|[1-9]\d{0,10})(\.\d{0,3}[1-9])?")
_TIME_FORMATS = {
    datetime.datetime: "yyyy-mm-dd hh:mm:ss",
    datetime.date: "yyyy-mm-dd",
    datetime.time: "hh:mm:ss",
    datetime.timedelta: "[h]:mm:ss",
}


def recognises(source: Source) -> bool:
    return source.head.startswith((_ZIP, _OLD_EXCEL))


def read(source: Source) -> Sheet:
    sheets, hidden = _load(source)
    title = max(sheets, key=lambda name: (name not in hidden, _characters(sheets[name])))
    rows = sheets[title]
    grid = [cell_texts(row) for row in rows[:SAMPLE_ROWS]]
    start, width = find_start(grid), len(rows[0]) if rows else 0
    header = rows[start.row] if start.has_header else None
    notes = start_notes(grid, start)
    if others := [name for name in sheets if name != title and sheets[name]]:
        notes.append(f"Read the sheet {title!r}, the fullest, and not {quoted(others)}.")
    return Sheet(
        "excel",
        column_names(header, width),
        map(Chunk, batched(without_blank_end(rows[start.body :], width))),
        notes,
        header=header,
        above=rows[: start.row],
        container=sheets | {title: None},
    )


def write(stream: IO[bytes], sheet: Sheet) -> None:
    import xlsxwriter

    sheets = sheet.container if sheet.format == "excel" else {"Sheet1": None}
    body = chain.from_iterable(map(Chunk.full_rows, sheet.chunks))
    options = {"constant_memory": True, "remove_timezone": True, "use_zip64": True}
    with xlsxwriter.Workbook(stream, options) as book:
        styles = {kind: book.add_format({"num_format": f}) for kind, f in _TIME_FORMATS.items()}
        for title, rows in sheets.items():
            page = book.add_worksheet(title[:31])
            table = chain(sheet.above, [sheet.full_header()], body) if rows is None else rows
            for y, row in enumerate(table):
                if y >= _MOST_ROWS or len(row) > _MOST_COLUMNS:
                    raise SentilabError("The table is too large for Excel. Write .csv instead.")
                for x, cell in enumerate(row):
                    _write_cell(page, y, x, _typed(cell, sheet), styles)


def _load(source: Source) -> tuple[dict[str, list[Row]], set[str]]:
    """Every sheet's rows, and the names of the sheets that are hidden."""
    try:
        [(sheets, hidden)] = unpack(
            workbook_sheets, limits.MAX_UNPACKING_MEMORY, source.whole(), limits.MAX_CELLS
        )
    except ValueError as error:
        raise SentilabError(
            f"This is not a workbook that can be opened ({error}). Unpack it if it is an archive; "
            "otherwise save it again, with no password and no stray cells far from the table."
        ) from error
    return sheets or {"": []}, hidden


def _characters(rows: list[Row]) -> int:
    return sum(len(cell) for row in rows for cell in row if isinstance(cell, str))


def _typed(cell: Any, sheet: Sheet) -> Any:
    """Text files have no types, so there a plainly written number is taken to be one."""
    if sheet.format == "delimited" and type(cell) is str and _PLAIN_NUMBER.fullmatch(cell):
        return float(cell)
    return cell


def _write_cell(page: Any, y: int, x: int, cell: Any, styles: dict[Any, Any]) -> None:
    if isinstance(cell, bool):
        page.write_boolean(y, x, cell)
    elif _is_exact_number(cell):
        page.write_number(y, x, cell)
    elif kind := next((kind for kind in styles if isinstance(cell, kind)), None):
        page.write_datetime(y, x, cell, styles[kind])
    elif len(text := cell_text(cell)) > _MOST_CHARACTERS:
        raise SentilabError(
            f"Row {y + 1:,} has a cell of {len(text):,} characters, and Excel holds only "
            f"{_MOST_CHARACTERS:,}. Write .csv instead."
        )
    elif text.startswith("<r>") and text.endswith("</r>"):  # else xlsxwriter takes it for markup
        page.write_rich_string(y, x, text[0], text[1], text[2:])
    elif text:
        page.write_string(y, x, text.encode(errors="backslashreplace").decode())  # half an emoji


def _is_exact_number(cell: Any) -> bool:
    """Excel keeps 15 digits, so a longer id must be written as text."""
    if isinstance(cell, int):
        return abs(cell) < 10**15
    return isinstance(cell, float | Decimal) and math.isfinite(cell)
