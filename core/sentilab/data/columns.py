"""Which column holds the texts, and which the labels."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from sentilab.data import clues
from sentilab.data.cells import find_name, fold, quoted
from sentilab.data.dataset import looks_like_ids
from sentilab.data.labels import is_missing, merge_spellings, number, rating, sentiment
from sentilab.data.stars import are_ratings
from sentilab.errors import Option, OptionError, SentilabError

Column = str | int  # a name, or a position counted from 0

# Links, addresses, ids, JSON and time stamps: long, varied, and no prose.
_TIME = re.compile(r".{,20}\d:\d\d:\d\d.{,15}")
_CODE = re.compile(rf"https?://\S+|\S+@\S+|[!-~]*\d[!-~]*|[\[{{].*[\]}}]|{_TIME.pattern}")
_YES_OR_NO = {"true", "false", "yes", "no"}
_VAGUE_NAMES = {"category", "类别", "類別", "feedback", "note", "nota", "overall", "score"}
_ASKS_OPINION = frozenset({"rate", "satisfied", "likely", "verdict", "positive", "negative"})


@dataclass(frozen=True)
class Proposal:
    """The likeliest columns, or None where there is no clear one. Candidates are best first."""

    text: str | None
    label: str | None
    text_candidates: list[str]
    label_candidates: list[str]


def propose(
    sample: Mapping[str, Sequence[str]], text: str | None = None, label: str | None = None
) -> Proposal:
    """Judge columns by their names and a sample of their cells, around any already chosen."""
    merits = {name: _text_merit(name, cells) for name, cells in sample.items() if name != label}
    texts = _ranked(merits) or (list(merits) if len(merits) == 1 else [])
    if text is None and (len(texts) == 1 or (texts and merits[texts[0]] > 1.5 * merits[texts[1]])):
        text = texts[0]

    merits = {name: _label_merit(name, cells) for name, cells in sample.items() if name != text}
    labels = _ranked(merits)
    clear = [name for name in labels if is_label(name, sample[name])]
    if label is None and clear:
        is_ahead = len(clear) == 1 or merits[clear[0]] - merits[clear[1]] >= 0.5
        label = clear[0] if is_ahead else None
    return Proposal(text, label, texts, labels)


def find_column(names: Sequence[str], column: Column) -> str:
    if (name := find_name(names, column)) is None:
        raise SentilabError(f"There is no column {column!r}. The columns are {quoted(names, 40)}.")
    return name


def undecided(role: Option, candidates: Sequence[str], names: Sequence[str]) -> OptionError:
    """The question to ask when no column is clearly the text, or the label."""
    choices = (
        f"It could be {quoted(candidates)}"
        if candidates
        else f"The columns are {quoted(names, 40)}"
    )
    return OptionError(
        f"Cannot tell which column holds the {role}. {choices}.",
        role,
        f"Choose one with --{role} ({role}= in Python).",
    )


def _ranked(merits: Mapping[str, float]) -> list[str]:
    return sorted((name for name in merits if merits[name] > 0), key=lambda name: -merits[name])


def _text_merit(name: str, cells: Sequence[str]) -> float:
    """How much different prose a column holds, weighted by what its name says."""
    values = {cell.strip() for cell in cells} - {""}
    prose = [x for x in values if not (clues.is_figure(x) or _CODE.fullmatch(x[:300]))]
    merit = float(sum(len(x.encode(errors="replace")) for x in prose))
    if fold(name) in clues.LABEL_WORDS:
        return 0
    if fold(name) == "text":
        return 30 * (merit or len(values)) or 0.1
    if clues.mentions(name, clues.LABEL_WORDS) or all(map(clues.is_value, values)):
        merit /= 10
    if clues.mentions(name, clues.ASIDE_WORDS):
        return merit / 3
    return 4 * (merit or len(values) / 10) if clues.mentions(name, clues.TEXT_WORDS) else merit


def _label_merit(name: str, cells: Sequence[str]) -> float:
    """1 for any column of classes, and more for a telling name and for values with an order."""
    filled = [cell for cell in cells if not is_missing(cell)]
    if not filled:
        return 0
    named = _name_merit(name)
    if sum(map(len, filled)) > 40 * len(filled) or all(map(_TIME.fullmatch, filled)):
        return 0
    classes = set(merge_spellings(filled))
    if looks_like_ids(len(classes), len(filled)):
        return 0.5 if fold(name) in clues.LABEL_WORDS else 0
    ordered = _order_merit(filled)
    varied_and_repeated = 1 < len(classes) < max(len(filled), 4)
    if named < 0 or not (named or ordered > 2 or varied_and_repeated):
        return 0
    return (1 + named + ordered) * (0.5 + 0.5 * len(filled) / len(cells))


def _name_merit(name: str) -> float:
    if clues.mentions(name, frozenset({"id", "idx", "index"})):
        return 1 if clues.mentions(name, clues.LABEL_WORDS) else -1
    if fold(name) in clues.LABEL_WORDS:
        return 5
    if clues.mentions(name, clues.ASIDE_WORDS):
        return 0
    if clues.mentions(name, clues.LABEL_WORDS):
        return 4
    if fold(name) in clues.CLASS_WORDS:
        return 2.5
    return 2.5 if clues.mentions(name, clues.RATING_WORDS) else 0


def _order_merit(cells: Sequence[str]) -> float:
    """4.5 for words of sentiment, 3 for stated ratings, and less for numbers or yes and no."""
    counts = Counter(cells)
    if set(map(fold, counts)) <= _YES_OR_NO:
        return 1 if len(counts) > 1 else 0
    words = [x for x in counts if sentiment(x) is not None and fold(x) not in _YES_OR_NO]
    if sum(counts[word] for word in words) > 0.6 * len(cells):
        return 4.5
    if sum(n for cell, n in counts.items() if (x := rating(cell)) and x.marked) > 0.6 * len(cells):
        return 3
    numbers = {number(cell) for cell in counts}
    if 1 < len(numbers) <= 3 and None not in numbers:
        return 2
    return 1.5 if len(numbers) > 1 and are_ratings(cells) else 0


def is_label(name: str, cells: Sequence[str]) -> bool:
    """Whether the name or the values say so. A column of airlines has classes too."""
    filled = [cell for cell in cells if not is_missing(cell)]
    named, ordered = _name_merit(name), _order_merit(filled)
    numbers = {number(cell) for cell in set(filled)}
    if named > 2.5 or ordered > 2 or (-1 in numbers and numbers <= {-1, 0, 1}):
        return True
    if named == 2.5:
        return ordered > 0 or fold(name) not in _VAGUE_NAMES
    if clues.mentions(name, _ASKS_OPINION):
        return ordered > 0
    # Where a column has no real name, numbers on a small scale are all that there is to go by.
    is_open = clues.is_code(name) or (clues.is_question(name) and numbers >= {1, 2, 3, 4, 5})
    return is_open and ordered > 0
