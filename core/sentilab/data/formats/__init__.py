"""The one reader: any supported file as a stream of rows. Content decides the format."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain
from typing import IO

from sentilab.data.formats import delimited, excel, fasttext, json_rows, parquet
from sentilab.data.sheet import Chunk, Sheet, SheetChoice
from sentilab.data.source import Location, Source, open_source, reading_errors
from sentilab.errors import OptionError, SentilabError

FORMAT_OF_SUFFIX = {
    ".csv": "delimited",
    ".tsv": "delimited",
    ".txt": "delimited",
    ".json": "json",
    ".jsonl": "jsonl",
    ".ndjson": "jsonl",
    ".xlsx": "excel",
    ".parquet": "parquet",
    ".pq": "parquet",
}
READ_ONLY_SUFFIXES = (".xls", ".xlsm", ".xlsb", ".ods")
WRITERS = {
    "delimited": delimited.write,
    "json": json_rows.write_document,
    "jsonl": json_rows.write_lines,
    "excel": excel.write,
    "parquet": parquet.write,
}

_MARKUP = re.compile(r"\s*<(!doctype|html|\?xml|table)\b", re.IGNORECASE)


@contextmanager
def open_sheet(location: Location | IO[bytes], choice: SheetChoice = None) -> Iterator[Sheet]:
    """A file's rows, of which there is at least one."""
    with open_source(location) as source:
        with reading_errors(source.name):
            sheet = _read(source, choice)
        chunks = _named_errors(sheet.chunks, source.name)
        if (first := next(chunks, None)) is None or not sheet.names:
            raise SentilabError(f"{source.name}: The file has no rows of data.")
        sheet.chunks = chain([first], chunks)
        yield sheet


def _read(source: Source, choice: SheetChoice) -> Sheet:
    if excel.recognises(source):
        return excel.read(source, choice)
    if choice not in (None, "", "all", "*"):
        raise OptionError(
            f"This is not a workbook, so it has no sheet {choice!r}.",
            "sheet",
            "Leave out --sheet (sheet= in Python).",
        )
    if parquet.recognises(source):
        return parquet.read(source)
    if _MARKUP.match(source.opening):  # as many a site's "Excel" export is
        raise SentilabError("This is a web page or XML. Save its rows as CSV or .xlsx.")
    reader = next((kind for kind in (json_rows, fasttext) if kind.recognises(source)), delimited)
    sheet = reader.read(source)
    if not source.encoding.startswith("utf") and not source.head.isascii():
        sheet.notes.append(
            f"Read the text as {source.encoding}. If it looks wrong, save the file as UTF-8."
        )
    return sheet


def _named_errors(chunks: Iterator[Chunk], name: str) -> Iterator[Chunk]:
    with reading_errors(name):
        yield from chunks
