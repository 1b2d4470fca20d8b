"""Changes to a text that a person could have made: a whole word deleted, or turned around."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import regex

from sentilab.text import chinese
from sentilab.text.spelling import normalize
from sentilab.text.words import WordTokenizer, is_word

_ONE_WORD = regex.compile(r"(?:[\p{Cased}\d]\p{M}*)+(?:[-'’´`](?:[\p{Cased}\d]\p{M}*)+)*")
_DEGREES = "很太挺最真"  # "very" and its like, which the segmenter may join to the next word
_ARTICLE = regex.compile(r"(?i)(?<=\b(an?) )")
_CONTEXT_WORDS = 2  # on each side


@dataclass(frozen=True, order=True)
class Edit:
    start: int
    end: int
    old: str
    new: str  # "" deletes


def whole_words(text: str) -> list[tuple[int, int]]:
    """Where the words lie. Whatever a model's tokens are, "isn't" and 喜欢 are one word each."""
    joined = dict(match.span() for match in _ONE_WORD.finditer(text))
    words: list[tuple[int, int]] = []
    for start, end in WordTokenizer.of([], "words", chinese.occurs_in(text)).spans(text):
        if is_word(text[start:end]) and (not words or start >= words[-1][1]):
            words.append((start, max(joined.get(start, end), end)))
    return words


def edit_of(text: str, start: int, end: int) -> Edit:
    """Putting a word's opposite in its place or, if it has no plain one, deleting it."""
    if text[start] in _DEGREES and normalize([text[start + 1 : end]])[0] in _opposites():
        start += 1
    old = text[start:end]
    opposites = _opposites().get(normalize([old])[0], [])
    if article := _ARTICLE.match(text, start):
        opposites = [word for word in opposites if (word[0] in "aeiou") == (len(article[1]) == 2)]
    cased = str.upper if old.isupper() else str.capitalize if old[0].isupper() else str
    return Edit(start, end, old, cased(opposites[0]) if opposites else "")


def describe(text: str, edits: Iterable[Edit]) -> list[str]:
    """Each edit in words. One of a word that occurs several times says which it is."""
    words = [edit_of(text, *span) for span in whole_words(text)]
    steps = []
    for edit in edits:
        step = f"Change “{edit.old}” to “{edit.new}”" if edit.new else f"Delete “{edit.old}”"
        alike = [word for word in words if word.old.casefold() == edit.old.casefold()]
        if len(alike) > 1:
            at = words.index(edit)
            near = words[max(at - _CONTEXT_WORDS, 0) : at + _CONTEXT_WORDS + 1]
            context = " ".join(text[near[0].start : near[-1].end].split())
            step += f" ({alike.index(edit) + 1} of {len(alike)}, in “{context}”)"
        steps.append(step)
    return steps


def apply(text: str, edits: Iterable[Edit]) -> str:
    for edit in sorted(edits, reverse=True):
        before, after = text[: edit.start], text[edit.end :]
        if not edit.new and not after[:1].isalnum():  # a deleted word takes one space with it
            if before.endswith(" "):
                before = before[:-1]
            else:
                after = after if before[-1:].isalnum() else after.removeprefix(" ")
        text = before + edit.new + after
    return text


@cache
def _opposites() -> dict[str, list[str]]:
    found: dict[str, list[str]] = {}
    for line in Path(__file__).with_name("opposites.txt").read_text("utf-8").splitlines():
        if not line.startswith("#"):
            bad, good = map(str.split, line.split("/"))
            found = dict.fromkeys(bad, good) | dict.fromkeys(good, bad) | found
    return found
