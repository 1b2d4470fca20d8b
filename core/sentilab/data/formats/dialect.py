"""How a text file separates its cells, told from its first lines."""

import csv
import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from sentilab.data.clues import value_test
from sentilab.data.header import Grid, Start, find_start

SEPARATORS = "\t;|,"  # those that are rarest in prose come first
SEPARATOR_LINE = re.compile(r'"?sep=(.)"?[,;\t]*\s*', re.IGNORECASE)

_TABLE_SUFFIXES = (".csv", ".tsv")


@dataclass(frozen=True)
class Dialect:
    separator: str  # "" where each line is one text
    width: int = 1
    quotes: bool = True  # whether a cell may be wrapped in quotes
    padded: bool = False  # whether a space follows each separator
    quotes_proven: bool = False  # whether quotes were seen to protect a separator
    tests: Sequence[Callable[[str], bool] | None] = ()  # what each column's cells look like

    def split(self, line: str) -> list[str]:
        """A line's cells, with quotes as ordinary characters."""
        line = line.rstrip("\r\n")
        cells = line.split(self.separator) if self.separator else [line]
        return [cell.lstrip(" ") for cell in cells] if self.padded else cells

    def fits(self, cells: Sequence[str]) -> bool:
        """Whether these cells look like one whole row of the table."""
        pairs = zip(self.tests, cells, strict=False)
        return len(cells) == self.width and all(test(cell) for test, cell in pairs if test)

    def rejoin(self, cells: list[str]) -> list[str] | None:
        """Give the surplus cells to the only column of free text, if the rest then fit."""
        free = [column for column, test in enumerate(self.tests) if test is None]
        if len(free) != 1 or len(cells) <= self.width:
            return None
        start, end = free[0], free[0] + len(cells) - self.width + 1
        text = (self.separator + " " * self.padded).join(cells[start:end])
        rejoined = [*cells[:start], text, *cells[end:]]
        # A last column would take anything, so there the cut must read like one in a sentence.
        anchored = end < len(cells) or all(cell[:1] == " " for cell in cells[start + 1 :])
        return rejoined if anchored and self.fits(rejoined) else None


def sniff(lines: Sequence[str], suffix: str, separator: str = "") -> Dialect:
    """The separator under which the lines are most like a table, if there is any."""
    trials = [_try(lines, candidate, suffix) for candidate in separator or SEPARATORS]
    merit, dialect = max(trials, key=lambda trial: trial[0])
    if merit or (separator and dialect.width > 1):
        return dialect
    one_column = [[line.strip().strip('"')] for line in lines]
    return Dialect("", quotes=suffix in _TABLE_SUFFIXES or find_start(one_column).has_header)


def _try(lines: Sequence[str], separator: str, suffix: str) -> tuple[float, Dialect]:
    """The dialect with this separator, and its merit: 0 if the lines are no such table."""
    if not any(separator in line for line in lines):
        return 0, Dialect(separator)
    rows = _parse(lines, separator)
    padded = _share([row[1].startswith(" ") for row in rows if len(row) > 1]) > 0.9
    if padded:
        rows = _parse(lines, separator, padded)
    start = find_start(rows)
    body = [row for row in rows[start.body :] if "".join(row).strip()]
    width = _width(rows, start, body)
    whole = [row for row in body if len(row) == width]
    tests = [value_test(column) for column in zip(*whole, strict=True)]
    proven = any(
        line.count(separator) >= width and len(_parse([line], separator, padded)[0]) == width
        for line in lines
        if '"' in line and line.count('"') % 2 == 0
    )
    dialect = Dialect(separator, width, padded=padded, quotes_proven=proven, tests=tests)

    regular = _share([len(row) == width or bool(dialect.rejoin(row)) for row in body])
    if width < 2:
        return 0, dialect
    if start.certain and (start.row == 0 or regular >= 0.5 or not body):
        return 2 + regular, dialect
    # Sentences have commas too, and in a short file they may line up by chance.
    plausible = suffix in _TABLE_SUFFIXES or len(whole) >= (5 if padded else 2)
    tabular = separator == "\t" or (plausible and (any(tests) or not padded))
    enough = 0.6 if any(tests) and (separator == "\t" or (not padded and len(whole) > 2)) else 0.9
    return (regular if tabular and regular >= enough else 0), dialect


def _width(rows: Grid, start: Start, body: Grid) -> int:
    if start.has_header:
        return len(rows[start.row])
    return Counter(map(len, body)).most_common(1)[0][0] if body else 1


def _parse(lines: Sequence[str], separator: str, padded: bool = False) -> list[list[str]]:
    """A rough reading. Where the quotes are not well formed, each line is taken as a row."""
    try:
        return list(csv.reader(lines, delimiter=separator, skipinitialspace=padded, strict=True))
    except csv.Error:
        rows = list(csv.reader(lines, delimiter=separator, skipinitialspace=padded))
        literal = [line.rstrip("\r\n").split(separator) for line in lines]
        return max(literal, rows, key=_regularity)


def _regularity(rows: Grid) -> float:
    return max(Counter(map(len, rows)).values()) / len(rows)


def _share(flags: Sequence[bool]) -> float:
    return sum(flags) / len(flags) if flags else 0
