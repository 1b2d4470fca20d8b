"""A file or a stream, opened for reading: unzipped, decoded, and with its start in view."""

import gzip
import io
import os
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path, PurePath
from typing import IO, Any

import chardet

from sentilab import limits
from sentilab.errors import SentilabError

Location = str | os.PathLike[str]

_HEAD_BYTES = 4 * limits.MEGABYTE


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
        text, number = io.TextIOWrapper(self.stream, self.encoding, newline=""), 0
        while line := text.readline(limits.MAX_ROW_CHARACTERS + 1):
            number += 1
            if len(line) > limits.MAX_ROW_CHARACTERS:
                raise SentilabError(
                    f"Line {number:,} is over the limit of {limits.MAX_ROW_CHARACTERS:,} "
                    "characters. Put each text on a line of its own."
                )
            yield line

    def text(self) -> str:
        return self.whole().read().decode(self.encoding)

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
        with blaming(name):
            head, stream = _peek(stack.enter_context(path.open("rb")) if path else location)
            if head.startswith(b"\x1f\x8b"):
                path = None
                head, stream = _peek(stack.enter_context(gzip.open(stream)))
            if not head.strip():
                raise SentilabError("The file is empty.")
        yield Source(name, head, stream, path if path and path.is_file() else None)


@contextmanager
def blaming(name: str) -> Iterator[None]:
    """Turn whatever goes wrong while reading into one message that names the file."""
    try:
        yield
    except UnicodeDecodeError as error:
        near = error.object[max(0, error.start - 40) : error.start + 10]
        raise SentilabError(
            f"{name}: The text is not all in one encoding ({error.encoding}), near "
            f"{near.decode(error.encoding, errors='replace')!r}. Save it again as UTF-8."
        ) from error
    except (EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise SentilabError(f"{name}: The packed file is damaged or cut short.") from error
    except RecursionError as error:
        raise SentilabError(f"{name}: Its values are nested too deeply.") from error
    except OSError as error:
        raise SentilabError(f"{name}: Cannot read it: {error.strerror or error}.") from error
    except SentilabError as error:
        raise SentilabError(f"{name}: {error}") from error


def encoding_of(data: bytes) -> str:
    encoding = chardet.detect(data, max_bytes=_HEAD_BYTES, compat_names=False)["encoding"]
    if encoding is None:
        raise SentilabError(
            "This is not text, or it holds control characters. Give a CSV, text, Excel, JSON or "
            "Parquet file."
        )
    return "utf-8" if encoding == "ascii" else encoding  # the rest may go beyond ASCII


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
