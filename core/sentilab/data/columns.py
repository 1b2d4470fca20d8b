"""Which column holds the texts, and which the labels."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from sentilab.data import clues
from sentilab.data.cells import find_name, fold, quoted
from sentilab.data.dataset import looks_like_ids
from sentilab.data.labels import is_missing, merge_spellings, number, sentiment
from sentilab.errors import SentilabError

Column = str | int  # a name, or a position counted from 0

# Links, addresses, ids, JSON and time stamps: long, varied, and no prose.
_TIME = re.compile(r".{,20}\d:\d\d:\d\d.{,15}")
_CODE = re.compile(rf"https?://\S+|\S+@\S+|[!-~]*\d[!-~]*|[\[{{].*[\]}}]|{_TIME.pattern}")
_YES_OR_NO = {"true", "false", "yes", "no"}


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
    if label is None and labels:
        best, second = merits[labels[0]], merits[labels[1]] if len(labels) > 1 else 0
        alone = len(labels) == 1 and (len(sample) <= 3 or best >= 2.5)
        label = labels[0] if alone or (best >= 3.5 and best - second >= 0.5) else None
    return Proposal(text, label, texts, labels)


def find_column(names: Sequence[str], column: Column) -> str:
    if (name := find_name(names, column)) is None:
        raise SentilabError(f"There is no column {column!r}. The columns are {quoted(names, 40)}.")
    return name


def undecided(role: str, candidates: Sequence[str], names: Sequence[str]) -> SentilabError:
    """The question to ask when no column is clearly the text, or the label."""
    choices = (
        f"It could be {quoted(candidates)}"
        if candidates
        else f"The columns are {quoted(names, 40)}"
    )
    return SentilabError(
        f"Cannot tell which column holds the {role}. {choices}. "
        f"Choose one with --{role} ({role}= in Python)."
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
    ordered = _order_merit(classes)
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


def _order_merit(classes: set[str]) -> float:
    if set(map(fold, classes)) <= _YES_OR_NO:
        return 1 if len(classes) > 1 else 0
    if sum(sentiment(label) is not None for label in classes) > 0.6 * len(classes):
        return 4.5
    if len(classes) > 1 and all(number(label) is not None for label in classes):
        return 2 if len(classes) <= 3 else 1.5 if len(classes) <= 11 else 0
    return 0
