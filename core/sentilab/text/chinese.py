"""Chinese words, and Traditional characters read as Simplified ones."""

from functools import cache
from typing import Any

import regex

HAN = regex.compile(r"(?V1)[\p{Han}&&\p{L}]+")


def simplify(text: str) -> str:
    """One character for one, so that offsets hold and a character never depends on its context."""
    if text.isascii():
        return text
    return HAN.sub(lambda run: "".join(map(_simplified, run[0])), text)


def word_ends(text: str) -> dict[int, int]:
    """Where each Chinese word of several characters ends, by where it starts."""
    ends = {}
    for run in HAN.finditer(text):
        import rjieba  # loads its dictionary, which other languages need not wait for

        start = run.start()
        for word in rjieba.cut(simplify(run[0])):
            if len(word) > 1:
                ends[start] = start + len(word)
            start += len(word)
    return ends


@cache
def _simplified(character: str) -> str:
    for converter in _converters():
        converted = converter.convert(character)
        character = converted if len(converted) == 1 else character
    return character


@cache
def _converters() -> list[Any]:
    from opencc import OpenCC

    return [OpenCC("hk2s"), OpenCC("tw2s")]
