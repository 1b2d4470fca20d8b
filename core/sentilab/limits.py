"""The sizes past which input is refused. docs/data.md lists them."""

from collections.abc import Sequence

from sentilab.errors import SentilabError

MEGABYTE = 1_000_000

MAX_UPLOAD_BYTES = 200 * MEGABYTE
MAX_UNPACKED_BYTES = 500 * MEGABYTE  # of a file that is held in memory
MAX_CELLS = 30_000_000  # likewise: tiny cells take far more memory than they do disk
MAX_UNPACKING_MEMORY = 4 * MAX_UNPACKED_BYTES  # for a workbook, or a batch of Parquet rows
MAX_ROW_CHARACTERS = 2_000_000
MAX_TEXT_CHARACTERS = 200_000
MAX_CLASSES = 200
MAX_MODEL_BYTES = 3000 * MEGABYTE  # of one that comes from an archive or the Hub


def check_texts(texts: Sequence[str], first_row: int = 1) -> None:
    """Refuse a text that is too long, naming its row."""
    if max(map(len, texts), default=0) > MAX_TEXT_CHARACTERS:
        longest = max(texts, key=len)
        raise SentilabError(
            f"The text in row {first_row + texts.index(longest):,} has {len(longest):,} "
            f"characters, over the limit of {MAX_TEXT_CHARACTERS:,}. Shorten or split it."
        )


def check_unpacked(size: int = 0, cells: int = 0) -> None:
    """Refuse a file that is too large to hold in memory."""
    if size > MAX_UNPACKED_BYTES or cells > MAX_CELLS:
        raise too_large()


def too_large() -> SentilabError:
    return SentilabError(
        f"The data is over the limit of {MAX_UNPACKED_BYTES // MEGABYTE} MB or {MAX_CELLS:,} "
        "cells once unpacked. Use a part of it. CSV, JSON Lines and Parquet files can be scored "
        "however many rows they have."
    )
