"""What a zipped workbook would take in memory, found before it is loaded."""

import re
import zipfile
from collections.abc import Iterator
from functools import cache
from typing import IO

from sentilab import limits

_CELL_PLACE = re.compile(rb"""\sr=["']([A-Z]{1,3})(\d{1,9})["']""")
_SHARED_TEXT = re.compile(rb"""\st=["']s["'][^<]{0,200}<v>(\d{1,9})<""")


def check_size(file: IO[bytes]) -> None:
    """A sheet loads as a full rectangle, and a text that is stored once loads once for each use."""
    with zipfile.ZipFile(file) as archive:
        limits.check_unpacked(sum(member.file_size for member in archive.infolist()))
        lengths = _shared_text_lengths(archive)
        size = cells = 0
        for member in archive.infolist():
            height = width = 0
            for block in _blocks(archive, member):
                for letters, digits in _CELL_PLACE.findall(block):
                    height, width = max(height, int(digits)), max(width, _column(letters))
                uses = map(int, _SHARED_TEXT.findall(block))
                size += sum(lengths[index] for index in uses if index < len(lengths))
                limits.check_unpacked(size, cells + height * width)
            cells += height * width


def _shared_text_lengths(archive: zipfile.ZipFile) -> list[int]:
    names = [name for name in archive.namelist() if name.endswith("sharedStrings.xml")]
    texts = b"".join(map(archive.read, names))
    limits.check_unpacked(cells=texts.count(b"<si"))
    return [len(text) for text in texts.split(b"<si")[1:]]


def _blocks(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> Iterator[bytes]:
    """A member's bytes, in blocks that overlap so that no cell's tag is cut in two."""
    with archive.open(member) as part:
        tail = b""
        while block := part.read(limits.MEGABYTE):
            yield tail + block
            tail = block[-250:]


@cache
def _column(letters: bytes) -> int:
    return _column(letters[:-1]) * 26 + letters[-1] - ord("@") if letters else 0
