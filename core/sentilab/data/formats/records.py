"""Lines of separated text as rows, without letting one stray quote swallow the rows after it."""

import csv
from collections import Counter, deque
from collections.abc import Iterator

from sentilab import limits
from sentilab.data.cells import counted, quoted
from sentilab.data.formats.dialect import Dialect
from sentilab.errors import SentilabError

csv.field_size_limit(max(csv.field_size_limit(), 2 * limits.MAX_ROW_CHARACTERS))

Record = tuple[int, list[str]]  # the number of its first line, and its cells


class Records:
    """Yields each record of a file, and keeps count of those that needed mending."""

    def __init__(self, lines: Iterator[str], dialect: Dialect, first_line: int = 1) -> None:
        self._lines, self._dialect, self._number = lines, dialect, first_line
        self._put_back: deque[str] = deque()
        self._mended: Counter[str] = Counter()
        self._first_mended: dict[str, int] = {}

    def __iter__(self) -> Iterator[Record]:
        dialect = self._dialect
        while line := self._next_line():
            taken = [line]
            cells = self._unquote(taken) if dialect.quotes and '"' in line else dialect.split(line)
            yield self._number, cells
            self._number += len(taken)

    def fit(self, record: Record) -> list[str]:
        """A record's cells, made as many as the table has columns."""
        (number, cells), width = record, self._dialect.width
        if len(cells) == width:
            return cells
        if not "".join(cells).strip():
            return [""] * width
        if len(cells) < width:
            self._mend("Filled up {} that had too few cells", number)
            return cells + [""] * (width - len(cells))
        if not "".join(cells[width:]).strip():
            return cells[:width]
        if rejoined := self._dialect.rejoin(cells):
            self._mend("Kept an unquoted separator as part of the text in {}", number)
            return rejoined
        raise SentilabError(
            f"Line {number:,} has {len(cells)} cells where the table has {width}: "
            f"{quoted(cells, 6)}. Put double quotes around a text that holds "
            f"{self._dialect.separator!r}, and write a quote inside it twice."
        )

    def notes(self) -> list[str]:
        return [
            f"{what.format(counted(count, 'row'))}, first on line {self._first_mended[what]:,}."
            for what, count in self._mended.items()
        ]

    def _next_line(self) -> str:
        return self._put_back.popleft() if self._put_back else next(self._lines, "")

    def _unquote(self, taken: list[str]) -> list[str]:
        """Read a record that holds a quote. `taken` grows by any further lines that it spans."""
        dialect = self._dialect
        cells = self._parse(taken)
        if cells is None and '\\"' in taken[0]:
            cells = self._parse(taken, escape="\\")
        if cells is not None and not self._swallows_rows(taken, cells):
            return cells
        self._give_back(taken)
        self._mend("Kept a stray quote as part of the text in {}", self._number)
        return dialect.split(taken[0])

    def _parse(self, taken: list[str], escape: str | None = None) -> list[str] | None:
        self._give_back(taken)
        reader = csv.reader(
            self._feed(taken),
            delimiter=self._dialect.separator or "\x1f",
            skipinitialspace=self._dialect.padded,
            escapechar=escape,
            strict=True,
        )
        try:
            return next(reader)
        except csv.Error:
            return None

    def _feed(self, taken: list[str]) -> Iterator[str]:
        yield taken[0]
        size = 0
        while size <= limits.MAX_ROW_CHARACTERS and (line := self._next_line()):
            taken.append(line)
            size += len(line)
            yield line

    def _give_back(self, taken: list[str]) -> None:
        if len(taken) > 1:
            self._put_back.extendleft(reversed(taken[1:]))
            del taken[1:]

    def _swallows_rows(self, taken: list[str], cells: list[str]) -> bool:
        """Whether the lines between two quotes are really rows of their own."""
        dialect = self._dialect
        if len(taken) == 1 or not (dialect.separator == "\t" or any(dialect.tests)):
            return False
        if not dialect.fits(dialect.split(taken[0])):
            return False
        if len(cells) != dialect.width:
            return True
        if not dialect.fits(dialect.split(taken[-1])):
            return False
        if not dialect.quotes_proven:
            return True
        # This file does quote its texts, so it takes more to overrule a pair of quotes.
        if len(taken) > 2 and all(dialect.fits(dialect.split(line)) for line in taken):
            return True
        self._mend("Read quoted lines that look like rows as one text in {}", self._number)
        return False

    def _mend(self, what: str, number: int) -> None:
        self._mended[what] += 1
        self._first_mended.setdefault(what, number)
