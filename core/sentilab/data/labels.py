"""What labels mean: their spellings, their order from bad to good, and how two sets match."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import NamedTuple

from sentilab.data.cells import cell_text, fold, quoted
from sentilab.errors import OptionError, SentilabError

FASTTEXT_PREFIX = "__label__"

_WORDS = {
    -2.2: "terrible, awful, horrible",  # the ends of a scale, beyond "very bad" and "very good"
    -1: "negative, neg, bad, poor, false, no, dislike, disliked, dissatisfied, unsatisfied, "
    "unhappy, disagree, unlikely, below average, rotten, bearish, thumbs down, 👎, -, "
    "négatif, negatif, négative, negativo, negativa, negativ, schlecht, mauvais, malo, "
    "insatisfait, insatisfecho, insatisfeito, insoddisfatto, unzufrieden, 不満, 불만족, "
    "负面, 負面, 负向, 負向, 消极, 消極, 差评, 差評, 负, 負, 差, 부정, ネガティブ, негативный",
    0: "neutral, neu, neut, average, fair, ok, okay, undecided, neutre, neutro, neutra, moyen, "
    "teils/teils, 中性, 中立, 中评, 中評, 中, 一般, 普通, 중립, 보통, нейтральный",
    1: "positive, pos, good, true, yes, like, liked, satisfied, happy, agree, likely, "
    "above average, fresh, bullish, recommended, thumbs up, 👍, +, "
    "positif, positivo, positiva, positiv, gut, bon, bueno, satisfait, satisfecho, satisfeito, "
    "soddisfatto, zufrieden, 满意, 滿意, 満足, 만족, "
    "正面, 正向, 积极, 積極, 好评, 好評, 正, 好, 긍정, ポジティブ, позитивный",
    2.2: "excellent, outstanding, excelente, ausgezeichnet",
}
_DEGREES = {  # a word before one of those multiplies its level
    2.2: "extremely, completely, totally",
    2: "very, strongly, highly, très, muy, muito, molto, sehr, 非常に, 非常, 很, とても, 매우",
    0.8: "somewhat, slightly, fairly, rather, plutôt, algo, eher, 比较, 比較, やや",
    0.9: "moderately, mostly, quite",
    -1: "not, not very, not so, pas, peu, poco, nicht, 不, 不太",
    -2: "not at all, pas du tout, nada, gar nicht, überhaupt nicht, 非常不, 很不",
}
_SENTIMENT = {word: level for level, words in _WORDS.items() for word in words.split(", ")}
_FACTOR = {word: factor for factor, words in _DEGREES.items() for word in words.split(", ")}
_GRADED = re.compile(f"({'|'.join(sorted(_FACTOR, key=len, reverse=True))}) ?(.+)")
_NEITHER = re.compile(r"(neither|weder|ni|nem|né) .{,25}\b(nor|or|noch|ni|nem|né)\b.{,25}")

_SHORT_FOR = {"pos": "positive", "neg": "negative", "neu": "neutral", "neut": "neutral"}

_MISSING = re.compile(r"\?*|tbd|todo|na|n/a|nan|null|#(n/a|name\?|[a-z/0]+!)")
_NUMBER = re.compile(r"[+-]?\d{1,15}(\.\d{,20}([eE][+-]\d\d?)?|,\d{1,2})?")
_FIGURE = re.compile(r"(?:(?<![\w-])-)?\d+(?:[.,]\d+)?")
_STAR_WORD = re.compile(r"\bstars?\b|stern|étoile|estrel|stell[ae]|зв[её]зд|[星分点점★⭐]")
_NUMERAL = re.compile(r"\b(one|two|three|four|five)\b|[一二三四五]")
_NUMERALS = "one two three four five 一 二 三 四 五".split()  # noqa: SIM905
_TWO_POLES = ([0, 1], [-1, 1], [1, 2], [0, 4], [1, 5])  # numbers that stand for bad and good


class Rating(NamedTuple):
    value: float
    out_of: int | None = None
    marked: bool = False  # whether it says that it is a rating, by its scale or by stars


@dataclass(frozen=True)
class LabelMatch:
    """Each label found, with the known label that it stands for."""

    mapping: dict[str, str]
    note: str = ""


def merge_spellings(labels: Sequence[str]) -> list[str]:
    """Write each label in its commonest spelling, whatever the order of the rows."""
    counts = Counter(labels)
    usual = {_key(label): _tidy(label) for label in sorted(counts, key=lambda x: (counts[x], x))}
    usual |= {short: usual[word] for short, word in _SHORT_FOR.items() if word in usual}
    spelling = {label: usual[_key(label)] for label in counts}
    return [spelling[label] for label in labels]


def renamed(labels: Sequence[str], mapping: Mapping[str, str]) -> list[str]:
    """The labels, with each that the mapping names, under any spelling, replaced."""
    found = {_key(label): label for label in ordered(labels)}
    if absent := [old for old in mapping if not has_label(found.values(), old)]:
        raise SentilabError(
            f"No row has the label {quoted(absent)}. The labels are {quoted(found.values())}."
        )
    new = {found[_key(cell_text(old))]: cell_text(label) for old, label in mapping.items()}
    return merge_spellings([new.get(label, label) for label in labels])


def has_label(labels: Iterable[str], wanted: str) -> bool:
    """Whether it is among the labels, under any spelling."""
    return _key(cell_text(wanted)) in map(_key, labels)


def is_missing(label: str) -> bool:
    """Whether this is how a person, a spreadsheet or a database writes that there is no label."""
    return bool(_MISSING.fullmatch(label.strip().casefold()))


def ordered(labels: Iterable[str]) -> list[str]:
    """The distinct labels from bad to good, or alphabetically where that is not known."""
    classes = sorted(set(labels), key=lambda label: (fold(label), label))
    levels = _numbers(classes) or _sentiments(classes)
    return sorted(classes, key=levels.__getitem__) if levels else classes


def polarity(classes: Sequence[str]) -> list[float] | None:
    """A value from -1 (worst) to 1 (best) for each class, or None where no order is known."""
    if levels := _sentiments(classes):
        extreme = max(map(abs, levels.values())) or 1
        return [levels[label] / extreme for label in classes]
    numbers = _numbers(classes)
    low, high = min(numbers.values(), default=0), max(numbers.values(), default=0)
    if low == high:
        return None
    return [2 * (numbers[label] - low) / (high - low) - 1 for label in classes]


def rating(label: str) -> Rating | None:
    """The number in a short phrase of any language: "4", "4 - Good", "5つ星のうち4.0", "★★★★☆"."""
    if len(label) > 60:
        return None
    key = _key(label)
    if _NUMBER.fullmatch(key):
        return Rating(float(key))
    if (stars := sum(map(key.count, "★⭐*"))) and not label.strip("★⭐*☆✩½\ufe0f "):
        return Rating(stars + label.count("½") / 2, marked=True)
    if marked := bool(_STAR_WORD.search(key)):
        key = _NUMERAL.sub(lambda word: str(_NUMERALS.index(word[0]) % 5 + 1), key)
    match sorted(float(figure.replace(",", ".")) for figure in _FIGURE.findall(key)):
        case [value]:
            return Rating(value, marked=marked)
        case [value, 5 | 7 | 10 as out_of] if not re.search(r"\d ?[-–:] ?\d", key):
            return Rating(value, int(out_of), marked=True)
    return None


def number(label: str) -> float | None:
    """The number that a label is, or the rating that it clearly states."""
    found = rating(label)
    return found.value if found and (found.marked or _NUMBER.fullmatch(_key(label))) else None


def sentiment(label: str) -> float | None:
    """From about -2 to 2 for a label that is a known word of sentiment, or a degree of one."""
    key = re.sub(r"(?<=\w)[_-](?=\w)", " ", _key(label))
    if key in _SENTIMENT:
        return _SENTIMENT[key]
    if (graded := _GRADED.fullmatch(key)) and abs(_SENTIMENT.get(graded[2], 0)) == 1:
        return _FACTOR[graded[1]] * _SENTIMENT[graded[2]]
    return 0 if _NEITHER.fullmatch(key) else None


def match_labels(
    found: Sequence[str], known: Sequence[str], mapping: Mapping[str, str] | None = None
) -> LabelMatch:
    """Line up a file's labels with a model's: as `mapping` says, else by name, else by meaning."""
    found = ordered(found)
    by_name = {_key(label): label for label in known}
    for source, target in (mapping or {}).items():
        if not has_label(known, target):
            raise SentilabError(
                f"Cannot map {source!r} to {target!r}: the model's labels are {quoted(known)}."
            )
    asked = {_key(cell_text(a)): _key(cell_text(b)) for a, b in (mapping or {}).items()}
    keys = {label: asked.get(_key(label), _key(label)) for label in found}
    matched = _by_meaning(found, known) | {
        label: by_name[key] for label, key in keys.items() if key in by_name
    }
    if unknown := [label for label in found if label not in matched]:
        cause = (
            f"The model does not know the label{'s' * (len(unknown) > 1)} {quoted(unknown)}; "
            f"it knows {quoted(known)}."
        )
        if max(_numbers(found).values(), default=0) > 2 and _sentiments(known):
            remedy = "If they are ratings, group them with --stars. Else give a mapping with --map."
            raise OptionError(cause, "stars", remedy)
        raise OptionError(
            cause,
            "map",
            f"Give a mapping, such as '{unknown[0]}={known[0]}' (--map on the command line), "
            "or remove those rows.",
        )
    renamed = [f"{x!r} as {matched[x]!r}" for x in found if _key(x) != _key(matched[x])]
    note = f"Read the labels {', '.join(renamed)}." if renamed else ""
    return LabelMatch({label: matched[label] for label in found}, note)


def _by_meaning(found: Sequence[str], known: Sequence[str]) -> dict[str, str]:
    if _numbers(found) and _numbers(known):
        return {}  # 1 is good among 0/1 and bad among 1/2, so only equal numbers match
    meanings = _meanings(known)
    if len(set(meanings.values())) < len(meanings):
        return {}
    by_level = {level: label for label, level in meanings.items()}
    return {x: by_level[level] for x, level in _meanings(found).items() if level in by_level}


def _meanings(labels: Sequence[str]) -> dict[str, float]:
    """The sentiment of those labels for which it is beyond doubt."""
    numbers = _numbers(labels)
    values = sorted(set(numbers.values()))
    is_low_stars = values == [1, 2] and not all(_NUMBER.fullmatch(_key(x)) for x in labels)
    if values in _TWO_POLES and not is_low_stars:
        return {label: -1 if value == values[0] else 1 for label, value in numbers.items()}
    if values in ([-1, 0, 1], [-2, -1, 0, 1, 2]):
        return numbers
    return {x: round(level) for x in labels if (level := sentiment(x)) is not None}


def _numbers(labels: Sequence[str]) -> dict[str, float]:
    """Each label's number, or nothing unless all have one."""
    numbers = {label: value for label in labels if (value := number(label)) is not None}
    return numbers if len(numbers) == len(set(labels)) else {}


def _sentiments(labels: Sequence[str]) -> dict[str, float]:
    """Each label's sentiment, or nothing unless all have one."""
    levels = {x: level for x in labels if (level := sentiment(x)) is not None}
    return levels if len(levels) == len(set(labels)) else {}


def _tidy(label: str) -> str:
    """A label without stray spaces, and a number in its shortest form."""
    label = " ".join(label.split())
    if not _NUMBER.fullmatch(figure := label.replace("−", "-")):
        return label
    return format((Decimal(figure.replace(",", ".")) + 0).normalize(), "f")  # + 0 turns -0 into 0


def _key(label: str) -> str:
    """What all the spellings of one label have in common."""
    folded = fold(unicodedata.normalize("NFKC", label)).removeprefix(FASTTEXT_PREFIX)
    return _tidy(folded.removesuffix(".") or folded)
