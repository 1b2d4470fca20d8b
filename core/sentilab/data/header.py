"""Where a grid's table starts, and whether its first row names the columns."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import repeat, zip_longest
from statistics import median_high

from sentilab.data import clues
from sentilab.data.cells import cell_text, counted, fold, quoted
from sentilab.data.labels import is_missing
from sentilab.data.sheet import Row, distinct_names
from sentilab.errors import SentilabError

SAMPLE_ROWS = 500
_MOST_TITLE_ROWS = 20
_MOST_EXTRA_ROWS = 3
_MOST_BLANK_ROWS = 2_000_000  # twice what a spreadsheet can leave below its table

Grid = Sequence[Sequence[str]]


@dataclass(frozen=True)
class Start:
    row: int  # the header, or else the first row of data
    has_header: bool
    certain: bool = False  # the header uses well-known names
    extra: int = 0  # further rows of the header, below the names

    @property
    def body(self) -> int:
        return self.row + self.has_header + self.extra

    def around_header(self, rows: Sequence[Row]) -> tuple[Sequence[Row], Sequence[Row]]:
        """The titles above the names, and the header's rows below them."""
        return rows[: self.row], rows[self.row + 1 : self.body]


def find_start(rows: Grid) -> Start:
    filled = [len(_filled(row)) for row in rows]
    usual = median_high([count for count in filled if count] or [0])
    top = range(min(len(rows), _MOST_TITLE_ROWS))
    first = next((row for row, count in enumerate(filled) if count), 0)
    if max(filled, default=0) <= 1:
        named = any(map(clues.is_column_name, rows[first])) if rows else False
        return Start(first, True, certain=True) if named else Start(0, False)

    def is_title(row: int) -> bool:
        """Too short for this table, allowing for the blank that heads a pandas index."""
        cells = filled[row] + (filled[row] > 0 and not rows[row][0])
        set_apart = filled[row + 1 : row + 2] == [0]
        return cells <= max(1, usual / 2) or (set_apart and cells < usual)

    candidates = [row for row in top if not is_title(row)]
    full = candidates[0] if candidates else first
    extra = _extra_header_rows(rows, full)
    if extra and (_is_survey(rows[full]) or filled[full] > filled[full + 1]):
        return Start(full, True, certain=True, extra=extra)
    if known := {row: count for row in candidates if (count := _known_names(rows, row))}:
        names = max(known, key=lambda row: (filled[row], known[row]))
        return Start(names, True, certain=True, extra=_extra_header_rows(rows, names))
    if _is_header(rows[full], rows[full + 1 :]):
        return Start(full, True, extra=extra)
    # With no header, a short row is data unless an empty row sets it apart.
    return Start(full if full and not filled[full - 1] else first, False)


def column_names(header: Row | None, width: int) -> list[str]:
    """The header's names, tidied. A column that has none is called by its position."""
    if header is None and width == 1:
        return ["text"]
    given = [" ".join(cell_text(cell).strip("\ufeff").split()) for cell in header or ()]
    return distinct_names(
        name or f"column {position}" for position, name in zip_longest(range(width), given)
    )


def start_notes(rows: Grid, start: Start) -> list[str]:
    notes = [] if start.has_header else ["Found no header, so the first row is read as data."]
    if start.has_header and not start.certain:
        notes.append(f"Took the row {quoted(_filled(rows[start.row]), 4)} for the header.")
    if titles := [" ".join(_filled(row)) for row in rows[: start.row] if _filled(row)]:
        notes.append(f"Passed over {counted(len(titles), 'title row')}: {quoted(titles, 3)}.")
    if extra := [_filled(row)[0] for row in start.around_header(rows)[1] if _filled(row)]:
        notes.append(f"Took {counted(len(extra), 'more row')} for the header: {quoted(extra)}.")
    return notes


def without_blank_end(rows: Iterable[Row], width: int) -> Iterator[Row]:
    """Empty rows keep their place inside a table, but those below it are no part of it."""
    waiting = 0
    for row in rows:
        if width > 1 and row.count("") == len(row):
            waiting += 1
            if waiting > _MOST_BLANK_ROWS:
                raise SentilabError(f"Over {_MOST_BLANK_ROWS:,} successive rows are empty.")
            continue
        if waiting:
            yield from repeat([""] * width, waiting)
            waiting = 0
        yield row


def _filled(row: Sequence[str]) -> list[str]:
    return [cell for cell in row if cell.strip()]


def _known_names(rows: Grid, index: int) -> int:
    """How many more of a row's cells are well-known column names than are values."""
    row = rows[index]
    others = [other for other in rows if other != row]
    count = 0
    for column, cell in enumerate(row):
        if not clues.is_column_name(cell):
            count -= clues.is_value(cell) or len(cell) > 100
        elif sum(cell in other[column : column + 1] for other in others) < 2:
            count += 1
    return max(count, 0)


def _is_survey(header: Sequence[str]) -> bool:
    return any(clues.is_code(name) or clues.is_question(name) for name in header)


def _extra_header_rows(rows: Grid, names: int) -> int:
    """How many rows below the names are still header, as a survey's questions and ids are."""
    is_survey = bool(rows) and _is_survey(rows[names])
    for extra in range(min(_MOST_EXTRA_ROWS, len(rows) - names - 2), 0, -1):
        header, body = rows[names + 1 :][:extra], rows[names + 1 + extra :][:100]
        columns = list(zip_longest(*body, fillvalue=""))
        signs = [_header_signs(row, rows[names], columns) for row in header]
        if min(signs) + is_survey > 0 and signs[-1] + is_survey >= 3:
            return extra
    return 0


def _header_signs(row: Sequence[str], names: Sequence[str], columns: Grid) -> int:
    """Counts a row's headings, and its cells that do not fit their columns. Data gets -1."""
    headings = misfits = 0
    for cell, name, column in zip(row, names, columns, strict=False):
        if is_missing(cell):
            lacks_id = clues.mentions(name, frozenset({"id"})) and all(column)
            headings, misfits = headings + lacks_id, misfits + lacks_id
            continue
        belongs = clues.value_test(column)
        if belongs and belongs(cell) and clues.is_value(cell):
            return -1
        misfits += bool(belongs and not belongs(cell))
        is_usual = sum(map(clues.is_heading, column)) > len(column) / 2
        headings += (
            (clues.is_heading(cell) and not is_usual)
            or (belongs is clues.is_figure and cell.count(" ") > 1)
            or fold(cell).replace(" ", "") == fold(name) != ""
        )
    return headings + misfits + (headings >= len(_filled(row)) > 1) if headings else 0


def _is_header(row: Sequence[str], below: Grid) -> bool:
    """A header is unlike the rows below it: a word above figures, or none of the classes."""
    cells = _filled(row)
    if cells == [str(position) for position in range(len(cells))]:
        return True  # how pandas saves a table that has no names
    wordy = any(len(cell) > 30 and not clues.is_question(cell) for cell in cells)
    votes = []
    for cell, column in zip(row, zip_longest(*below, fillvalue=""), strict=False):
        if clues.is_sentence(cell):
            votes.append(-1)
        elif cell.strip() and (belongs := clues.value_test(column)):
            is_data = belongs(cell) or is_missing(cell)
            votes.append(-1 if is_data else int(belongs is clues.is_figure or not wordy))
    if votes:
        return sum(votes) > 0
    words = clues.NAME_WORDS
    return not wordy and any(clues.mentions(cell, words) and " " not in cell for cell in cells)
