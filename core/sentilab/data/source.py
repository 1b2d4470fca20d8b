"""A file or a stream, opened for reading: unzipped, decoded, and with its start in view."""

import gzip
import io
import os
import re
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path, PurePath
from typing import IO, Any

import chardet

from sentilab import limits
from sentilab.errors import OptionError, SentilabError

Location = str | os.PathLike[str]

_GZIP = b"\x1f\x8b"
_HEAD_BYTES = 4 * limits.MEGABYTE
_MOST_BLANK_CHARACTERS = 3_000_000  # more than a spreadsheet can leave below its table
_SUPERSETS = {"ascii": "utf-8", "iso8859-1": "cp1252"}  # a file may hold more than its head does
_USUAL_CHARACTER = re.compile("[\xa0-\xff\u2000-\U0001ffff]")


@dataclass
class Source:
    name: str
    head: bytes  # the first bytes, from which the format and the encoding are told
    stream: IO[bytes]  # all the bytes, the head included
    path: Path | None  # where the same bytes lie on disk, if they do

    @property
    def suffix(self) -> str:
        return format_suffix(self.name)

    @cached_property
    def encoding(self) -> str:
        return encoding_of(self.head)

    @cached_property
    def opening(self) -> str:
        """The first stretch of the text."""
        return self.head[:400_000].decode(self.encoding, errors="ignore")

    def lines(self) -> Iterator[str]:
        """Lines with their ends. Unlike str.splitlines, only CR and LF end one."""
        unicode = self.encoding.startswith("utf")
        text = io.TextIOWrapper(self.stream, self.encoding if unicode else "latin-1", newline="")
        number = blank = 0
        while line := text.readline(limits.MAX_ROW_CHARACTERS + 1):
            number += 1
            if len(line) > limits.MAX_ROW_CHARACTERS:
                raise SentilabError(
                    f"Line {number:,} is over the limit of {limits.MAX_ROW_CHARACTERS:,} "
                    "characters. Put each text on a line of its own."
                )
            blank = blank + len(line) if line.isspace() else 0
            if blank > _MOST_BLANK_CHARACTERS:
                raise SentilabError(f"Too many blank lines lead up to line {number:,}.")
            yield line if unicode else decode(line.encode("latin-1"), self.encoding)

    def text(self) -> str:
        return decode(self.whole().read(), self.encoding)

    def whole(self) -> IO[bytes]:
        """All the bytes in memory, for formats that cannot be read from front to back."""
        held = io.BytesIO()
        while block := self.stream.read(limits.MEGABYTE):
            held.write(block)
            limits.check_unpacked(held.tell())
        held.seek(0)
        return held


@contextmanager
def open_source(location: Location | IO[bytes]) -> Iterator[Source]:
    with ExitStack() as stack:
        path = Path(location).expanduser() if isinstance(location, str | os.PathLike) else None
        name = path.name if path else "standard input"
        with reading_errors(name):
            head, stream = _peek(stack.enter_context(path.open("rb")) if path else location)
            if head.startswith(_GZIP):
                path = None
                head, stream = _peek(stack.enter_context(gzip.open(stream)))
            if not head.strip():
                raise SentilabError("The file is empty.")
        yield Source(name, head, stream, path if path and path.is_file() else None)


def check_gzip(path: Path) -> None:
    """Measure a gzip that is to be held in memory, which is far quicker than reading its rows."""
    if not path.is_file():  # a pipe can be read only once
        return
    with reading_errors(path.name), path.open("rb") as file:
        if file.peek().startswith(_GZIP):
            unpacked, lines = gzip.GzipFile(fileobj=file), 0
            while block := unpacked.read(limits.MEGABYTE):
                lines += block.count(b"\n")
                limits.check_unpacked(unpacked.tell(), lines)


@contextmanager
def reading_errors(name: str) -> Iterator[None]:
    """Turn whatever goes wrong while reading into one message that names the file."""
    try:
        yield
    except UnicodeDecodeError as error:
        near = error.object[max(0, error.start - 40) : error.start + 10]
        raise SentilabError(
            f"{name}: The text is not all in one encoding, near "
            f"{near.decode(error.encoding, errors='replace')!r}. Save it again as UTF-8."
        ) from error
    except (EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise SentilabError(f"{name}: The packed file is damaged or cut short.") from error
    except MemoryError as error:
        raise SentilabError(f"{name}: {limits.too_large()}") from error
    except RecursionError as error:
        raise SentilabError(f"{name}: Its values are nested too deeply.") from error
    except OSError as error:
        raise SentilabError(f"{name}: Cannot read it: {error.strerror or error}.") from error
    except OptionError as error:
        raise OptionError(f"{name}: {error.cause}", error.option, error.remedy) from error
    except SentilabError as error:
        raise SentilabError(f"{name}: {error}") from error


def encoding_of(data: bytes) -> str:
    encoding = chardet.detect(
        data,
        encoding_era=chardet.EncodingEra.ALL & ~chardet.EncodingEra.MAINFRAME,
        max_bytes=_HEAD_BYTES,
        compat_names=False,
    )["encoding"]
    if encoding is None:
        raise SentilabError(
            "This is not text, or it holds control characters. Give a CSV, text, Excel, JSON or "
            "Parquet file."
        )
    return _SUPERSETS.get(encoding, encoding)


def decode(data: bytes, encoding: str) -> str:
    """Bytes as text. An old encoding would garble any UTF-8 that was added to its file."""
    if not encoding.startswith("utf") and not data.isascii():
        with suppress(UnicodeDecodeError):
            text = data.decode()
            # A few bytes can be UTF-8 by chance: the end of "groß…", or a short word in GBK.
            one_byte_each = len(data.decode(encoding, errors="replace")) == len(data)
            if len(data) - len(text) >= 8 or (one_byte_each and _USUAL_CHARACTER.search(text)):
                return text
    return data.decode(encoding)


def format_suffix(name: str) -> str:
    """The extension that tells the format: .csv for both a.CSV and a.csv.gz."""
    return PurePath(name.lower().removesuffix(".gz")).suffix


def _peek(stream: Any) -> tuple[bytes, IO[bytes]]:
    head = b""
    while len(head) < _HEAD_BYTES and (block := stream.read(_HEAD_BYTES - len(head))):
        head += block
    return head, io.BufferedReader(_Rewound(head, stream), buffer_size=2**16)


class _Rewound(io.RawIOBase):
    """A stream with the bytes already taken from it put back, since a pipe cannot seek."""

    def __init__(self, head: bytes, rest: IO[bytes]) -> None:
        self._head, self._rest = io.BytesIO(head), rest

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        block = self._head.read(len(buffer)) or self._rest.read(len(buffer))
        buffer[: len(block)] = block
        return len(block)
