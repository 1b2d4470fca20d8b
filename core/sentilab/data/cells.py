"""Cells of any type, as the text that a person would see in them."""

import json
import re
from collections.abc import Iterable, Sequence
from typing import Any

from sentilab.errors import SentilabError

_MISSING = frozenset({"nan", "NaT", "<NA>"})  # how numpy and pandas print an empty cell


def cell_text(cell: Any) -> str:
    """A cell as text: "" where it is missing, and 1 rather than 1.0. The string NA is a text."""
    if isinstance(cell, str):
        return str(cell)
    if cell is None:
        return ""
    if isinstance(cell, float) and cell.is_integer() and abs(cell) < 1e16:
        return str(int(cell))
    if isinstance(cell, bytes):
        return cell.decode(errors="backslashreplace")
    if isinstance(cell, list | dict):
        return json.dumps(cell, ensure_ascii=False, default=str)
    text = str(cell)
    return "" if text in _MISSING else text


def cell_texts(cells: Iterable[Any]) -> list[str]:
    return [cell if type(cell) is str else cell_text(cell) for cell in cells]


def fold(text: str) -> str:
    """The form in which two spellings that differ only in case and spacing are equal."""
    return " ".join(text.casefold().split())


def find_name(names: Sequence[str], wanted: str | int) -> str | None:
    """The name that the user means, forgiving case and spaces, or the one at this position."""
    if isinstance(wanted, str):
        for name in sorted(names, key=lambda name: name != wanted):
            if fold(name) == fold(wanted):
                return name
    return names[int(wanted)] if str(wanted).isdecimal() and int(wanted) < len(names) else None


def parse_pairs(pairs: Iterable[str]) -> dict[str, str]:
    """`old=new` pairs, such as an option's values or a box's lines. Blank ones are ignored.

    A setting's value may hold `=`, and so may a label, as in `1 = poor=negative`. So a pair is cut
    after its first word where `=` follows that directly, and otherwise at its last `=`.
    """
    parsed = {}
    for pair in filter(None, map(str.strip, pairs)):
        if not (parts := re.fullmatch(r"([A-Za-z][\w-]*|.+)=(.*)", pair, re.DOTALL)):
            raise SentilabError(f"{pair!r} has no = after a name. Write it as name=value.")
        parsed[parts[1].strip()] = parts[2].strip()
    return parsed


def quoted(values: Iterable[str], most: int = 12) -> str:
    """Values listed for a message, cut short where they are long or many."""
    values = list(values)
    shown = [repr(value if len(value) <= 40 else value[:40] + "…") for value in values[:most]]
    return ", ".join(shown) + (f" and {len(values) - most:,} more" if len(values) > most else "")


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
