"""Writing rows in the format that the destination's name asks for, whole or not at all."""

import codecs
import gzip
import os
import secrets
import shutil
import sys
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import replace
from pathlib import Path
from typing import IO, Any

from sentilab.data.cells import quoted
from sentilab.data.formats import FORMAT_OF_SUFFIX, READ_ONLY_SUFFIXES, WRITERS
from sentilab.data.sheet import Chunk, Row, Sheet, batched, distinct_names
from sentilab.data.source import Location, format_suffix
from sentilab.errors import SentilabError


def write_rows(
    destination: Location | IO[bytes], names: Sequence[str], rows: Iterable[Row]
) -> None:
    """Write a table that is safe to open in a spreadsheet. A stream gets CSV."""
    sheet = Sheet("delimited", distinct_names(names), map(Chunk, batched(rows)), separator=",")
    write_sheet(destination, sheet)


def write_sheet(destination: Location | IO[bytes], sheet: Sheet, source_suffix: str = "") -> None:
    """A stream, or a name with no known extension, keeps the format that the sheet was read in."""
    path = Path(destination).expanduser() if isinstance(destination, str | os.PathLike) else None
    suffix = format_suffix(path.name) if path else ""
    if suffix in READ_ONLY_SUFFIXES and not suffix == source_suffix == ".xlsm":
        raise SentilabError(f"Cannot write {suffix}. Use one of {quoted(FORMAT_OF_SUFFIX)}.")
    converts = suffix != source_suffix and suffix in FORMAT_OF_SUFFIX
    kind = FORMAT_OF_SUFFIX[suffix] if converts else sheet.format
    sheet = replace(sheet, separator=_separator(sheet.separator, suffix, converts))
    sheet.output_suffix = suffix if suffix.startswith(".xls") else ""
    if not kind.startswith("json"):
        sheet.chunks = _same_columns(sheet.chunks, sheet.names)
    opened: Any = _new_file(path) if path else nullcontext(destination)
    try:
        with opened as file:
            packed: Any = path and path.suffix.lower() == ".gz" and gzip.GzipFile("", "wb", 6, file)
            target: Any = packed or nullcontext(file)
            with target as stream:
                if path and kind == "delimited":
                    stream.write(codecs.BOM_UTF8)  # without it, Excel does not read UTF-8
                WRITERS[kind](stream, sheet)
            file.flush()
    except BrokenPipeError:  # the reader has all that it wants, as after `| head`
        raise
    except (OSError, UnicodeEncodeError) as error:
        cause = (
            error.strerror or error
            if isinstance(error, OSError)
            else "a text holds half of a character. Write .jsonl or .csv instead"
        )
        raise SentilabError(f"Cannot write {path or 'the output'}: {cause}.") from error


def _separator(found: str, suffix: str, converts: bool) -> str:
    if suffix == ".csv":
        return "," if not found or (converts and found == "\t") else found
    return "\t" if not found or (converts and suffix == ".tsv") else found


def _same_columns(chunks: Iterator[Chunk], names: list[str]) -> Iterator[Chunk]:
    """JSON may bring a new key at any row, but a header cannot grow once it is written."""
    width = len(names)
    for chunk in chunks:
        if len(names) > width:
            raise SentilabError(
                f"The key {names[width]!r} first appears far into the file, after the columns "
                "were fixed. Write .jsonl instead, or add the key to the first row."
            )
        yield chunk


@contextmanager
def _new_file(path: Path) -> Iterator[IO[bytes]]:
    """A file that has no name until it is complete, so that even a killed job leaves nothing."""
    if path.exists() and not path.is_file():  # such as /dev/null or a named pipe
        with path.open("wb") as stream:
            yield stream
        return
    target = path.resolve()
    with _nameless_file(target.parent) as file:
        yield file
        file.flush()
        draft = target.with_name(f".{secrets.token_hex(8)}.part")  # a link cannot replace a file
        try:
            _give_name(file, draft)
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)


def _nameless_file(folder: Path) -> IO[bytes]:
    if sys.platform == "linux":  # where it can be linked, as a TemporaryFile cannot
        with suppress(OSError):
            return os.fdopen(os.open(folder, os.O_TMPFILE | os.O_RDWR, 0o666), "w+b")
    return tempfile.TemporaryFile(dir=folder)


def _give_name(file: IO[bytes], path: Path) -> None:
    """Link the file where the system allows that, and otherwise copy it."""
    try:
        # Python follows the link in /proc only when it is given some descriptor.
        os.link(f"/proc/self/fd/{file.fileno()}", path, src_dir_fd=file.fileno())
    except (OSError, NotImplementedError):
        file.seek(0)
        with path.open("wb") as copy:
            shutil.copyfileobj(file, copy)
