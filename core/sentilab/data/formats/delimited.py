"""CSV, TSV and files with one text a line."""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import IO, Any

from sentilab.data.cells import cell_text
from sentilab.data.formats.dialect import SEPARATOR_LINE, sniff
from sentilab.data.formats.records import Records
from sentilab.data.header import (
    SAMPLE_ROWS,
    column_names,
    find_start,
    start_notes,
    without_blank_end,
)
from sentilab.data.sheet import Chunk, Row, Sheet, batched
from sentilab.data.source import Source

_FORMULA_START = frozenset("=+-@\t\r")
_HARMLESS = re.compile(r"[+-]?[\d.,]*(?:\d[eE][+-]?\d+)?%?|\s+(?:[^\s=+@-].*)?", re.DOTALL)


def read(source: Source) -> Sheet:
    sample = list(islice(io.StringIO(source.opening, newline=""), SAMPLE_ROWS)) or [""]
    declared = SEPARATOR_LINE.fullmatch(sample[0])
    skip = 1 if declared else 0
    dialect = sniff(sample[skip:], source.suffix, declared[1] if declared else "")
    records = Records(islice(source.lines(), skip, None), dialect, first_line=1 + skip)
    stream = iter(records)
    top = list(islice(stream, max(len(sample), 1)))
    grid = [cells for _, cells in top]
    start = find_start(grid)
    header = grid[start.row] if start.has_header else None
    notes = start_notes(grid, start)

    def chunks() -> Iterator[Chunk]:
        rows = map(records.fit, chain(top[start.body :], stream))
        yield from map(Chunk, batched(without_blank_end(rows, dialect.width)))
        notes.extend(records.notes())

    return Sheet(
        "delimited",
        column_names(header and header[: dialect.width], dialect.width),
        chunks(),
        notes,
        header=header and (header + [""] * dialect.width)[: dialect.width],
        above=grid[: start.row],
        separator=dialect.separator,
    )


def write(stream: IO[bytes], sheet: Sheet) -> None:
    for rows in chain([sheet.top_rows()], map(Chunk.full_rows, sheet.chunks)):
        stream.write(_encode(rows, sheet.separator))


def _encode(rows: Iterable[Row], separator: str) -> bytes:
    text = io.StringIO(newline="")
    csv.writer(text, delimiter=separator).writerows(
        [
            cell if type(cell) is str and cell[:1] not in _FORMULA_START else _inert(cell)
            for cell in row
        ]
        for row in rows
    )
    return text.getvalue().encode(errors="backslashreplace")


def _inert(cell: Any) -> str:
    """Put an apostrophe before a text that a spreadsheet would run as a formula."""
    text = cell_text(cell)
    return "'" + text if text[:1] in _FORMULA_START and not _HARMLESS.fullmatch(text) else text
