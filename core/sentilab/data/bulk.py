"""A file in, the same file out, with new columns."""

import os
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import chain
from pathlib import Path, PurePath
from typing import IO, Any

from sentilab import limits
from sentilab.data.cells import cell_texts
from sentilab.data.columns import Column, undecided
from sentilab.data.formats import FORMAT_OF_SUFFIX, READ_ONLY_SUFFIXES, open_sheet
from sentilab.data.sheet import Chunk, Sheet, SheetChoice, distinct_names
from sentilab.data.source import Location, format_suffix
from sentilab.data.table import Table
from sentilab.data.writing import write_sheet
from sentilab.errors import SentilabError

Score = Callable[[list[str]], dict[str, list[Any]]]


def annotate(
    source: Location | IO[bytes],
    destination: Location | IO[bytes],
    score: Score,
    *,
    text: Column | None = None,
    sheet: SheetChoice = None,
    progress: Callable[[int], object] | None = None,
    note: Callable[[str], object] | None = None,
) -> int:
    """Copy `source` a chunk at a time, adding the columns that `score` gives for its texts.

    `score` gets a text for every row, "" where there is none. `note` gets what the reader
    decided or mended. Returns the number of rows.
    """
    if _same_file(source, destination):
        raise SentilabError("The output would replace the input. Give it another name.")
    done = 0

    def scored(sheet: Sheet) -> Iterator[Chunk]:
        nonlocal done
        first = next(sheet.chunks)
        column = _text_column(sheet, first, text)
        if len(sheet.names) > 1:
            sheet.notes.append(f"The text is in {sheet.names[column]!r}.")
        for chunk in chain([first], sheet.chunks):
            texts = ["" if x.isspace() else x for x in cell_texts(r[column] for r in chunk.rows)]
            limits.check_texts(texts, first_row=done + 1)
            scores = score(texts)
            sheet.added = sheet.added or distinct_names(scores, taken=_taken(sheet))
            yield replace(chunk, added=dict(zip(sheet.added, scores.values(), strict=True)))
            done += len(texts)
            if progress:
                progress(done)

    with open_sheet(source, sheet) as rows:
        chunks = scored(rows)
        first = next(chunks)  # which names the new columns
        suffix = format_suffix(str(source)) if isinstance(source, str | os.PathLike) else ""
        write_sheet(destination, replace(rows, chunks=chain([first], chunks)), suffix)
    if note:
        for remark in rows.notes:
            note(remark)
    return done


def peek(source: Location, *, sheet: SheetChoice = None) -> Table:
    """A file's first rows, which are enough to choose its columns by."""
    with open_sheet(source, sheet) as rows:
        return _first_rows(rows, next(rows.chunks))


def scored_name(source_name: str) -> str:
    """The default name for a scored copy: reviews-scored.csv for reviews.csv."""
    name = PurePath(source_name).name
    packed = name[-3:] if name.lower().endswith(".gz") else ""
    path = PurePath(name.removesuffix(packed))
    if path.suffix.lower() in (*FORMAT_OF_SUFFIX, ".xlsm"):
        return f"{path.stem}-scored{path.suffix}{packed}"
    if path.suffix.lower() in READ_ONLY_SUFFIXES:
        return f"{path.stem}-scored.xlsx"
    return f"{path.name}-scored.csv{packed}" if path.name.strip("-") else "scored.csv"


def _first_rows(sheet: Sheet, first: Chunk) -> Table:
    return Table.from_sheet("", replace(sheet, chunks=iter([first]), stated_rows=0))


def _text_column(sheet: Sheet, first: Chunk, text: Column | None) -> int:
    proposal = _first_rows(sheet, first).propose(text)
    if proposal.text is None:
        raise undecided("text", proposal.text_candidates, sheet.names)
    return sheet.names.index(proposal.text)


def _taken(sheet: Sheet) -> list[str]:
    """The user's columns, and the JSON objects that hold nested ones."""
    return [*sheet.names, *(name.partition(".")[0] for name in sheet.names)]


def _same_file(*ends: Location | IO[bytes]) -> bool:
    """Whether both are one file on disk, even through a link or a shell's redirection."""
    try:
        first, second = (
            Path(end).expanduser().stat()
            if isinstance(end, str | os.PathLike)
            else os.fstat(end.fileno())
            for end in ends
        )
    except (OSError, AttributeError, ValueError):
        return False
    return first.st_size > 0 and os.path.samestat(first, second)
