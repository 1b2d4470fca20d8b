"""CSV, TSV and files with one text a line."""

import csv
import io
from collections.abc import Iterator
from itertools import chain, islice
from typing import IO

from sentilab.data.cells import cell_texts, counted
from sentilab.data.formats import formulas
from sentilab.data.formats.dialect import SEPARATOR_LINE, sniff
from sentilab.data.formats.records import Records
from sentilab.data.header import (
    SAMPLE_ROWS,
    column_names,
    find_start,
    start_notes,
    without_blank_end,
)
from sentilab.data.sheet import Chunk, Sheet, batched
from sentilab.data.source import Source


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
    above, below = start.around_header(grid)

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
        above=above,
        below=[[*row, *[""] * dialect.width][: dialect.width] for row in below],
        is_csv=dialect.quotes,
        separator=dialect.separator,
    )


def write(stream: IO[bytes], sheet: Sheet) -> None:
    """Write CSV, with an apostrophe before each text that a spreadsheet would run.

    The user's own CSV gains no new risk here, so there only what could really compute is changed.
    """
    needs_guard = formulas.can_compute if sheet.is_csv else formulas.looks_like_formula
    guarded = 0
    for rows in chain([sheet.top_rows()], map(Chunk.full_rows, sheet.chunks)):
        text = io.StringIO(newline="")
        writer = csv.writer(text, delimiter=sheet.separator)
        for cells in map(cell_texts, rows):
            for x, cell in enumerate(cells):
                if cell[:1] in formulas.SIGNS and needs_guard(cell):
                    cells[x] = "'" + cell
                    guarded += 1
            writer.writerow(cells)
        stream.write(text.getvalue().encode(errors="backslashreplace"))
    if guarded:
        sheet.notes.append(
            f"Put a ' before {counted(guarded, 'cell')} that a spreadsheet could run as a formula."
        )
