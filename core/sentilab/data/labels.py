"""What labels mean: their spellings, their order from bad to good, and how two sets match."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal

from sentilab.data.cells import cell_text, fold, quoted
from sentilab.errors import OptionError, SentilabError

FASTTEXT_PREFIX = "__label__"

_WORDS = {
    -2: "very negative, strongly negative, extremely negative, very bad, very dissatisfied, "
    "very unsatisfied, extremely dissatisfied",
    -1: "negative, neg, bad, false, no, dislike, disliked, dissatisfied, unhappy, rotten, bearish, "
    "unsatisfied, somewhat dissatisfied, somewhat negative, "
    "not recommended, thumbs down, 👎, -, négatif, negatif, négative, negativo, negativa, negativ, "
    "schlecht, mauvais, malo, "
    "负面, 負面, 负向, 負向, 消极, 消極, 差评, 差評, 负, 負, 差, 부정, ネガティブ, негативный",
    0: "neutral, neu, neut, neither satisfied nor dissatisfied, "
    "neutre, neutro, neutra, 中性, 中立, 中评, 中評, 中, 중립, нейтральный",
    1: "positive, pos, good, true, yes, like, liked, satisfied, happy, fresh, bullish, "
    "somewhat satisfied, somewhat positive, "
    "recommended, thumbs up, 👍, +, positif, positivo, positiva, positiv, gut, bon, bueno, "
    "正面, 正向, 积极, 積極, 好评, 好評, 正, 好, 긍정, ポジティブ, позитивный",
    2: "very positive, strongly positive, extremely positive, very good, very satisfied, "
    "extremely satisfied",
}
_SENTIMENT = {word: level for level, words in _WORDS.items() for word in words.split(", ")}

_SHORT_FOR = {"pos": "positive", "neg": "negative", "neu": "neutral", "neut": "neutral"}

_MISSING = re.compile(r"\?*|tbd|todo|na|n/a|nan|null|#(n/a|name\?|[a-z/0]+!)")
_NUMBER = re.compile(r"[+-]?\d{1,15}(\.\d{,20}([eE][+-]\d\d?)?|,\d{1,2})?")
_STARS = re.compile(
    r"(\d+(?:[.,]\d+)?) ?(?:(?:/|out of|of|von|sur|de|su) ?(?:5|10))? ?"
    r"(?:stars?|stern(?:en?)?|étoiles?|estrellas?|stell[ae]|星|分|점|★)?"
)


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
    if absent := [old for old in mapping if _key(cell_text(old)) not in found]:
        raise SentilabError(
            f"No row has the label {quoted(absent)}. The labels are {quoted(found.values())}."
        )
    new = {found[_key(cell_text(old))]: cell_text(label) for old, label in mapping.items()}
    return merge_spellings([new.get(label, label) for label in labels])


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


def number(label: str) -> float | None:
    """The number that a label gives, also as "4 stars", "4/5" or "★★★★☆"."""
    key = _key(label)
    if _NUMBER.fullmatch(key):
        return float(key)
    if stars := _STARS.fullmatch(key):
        return float(stars[1].replace(",", "."))
    if key and not key.strip("★⭐☆\ufe0f "):
        return key.count("★") + key.count("⭐")
    return None


def sentiment(label: str) -> int | None:
    """From -2 to 2 for a label that is a known word of sentiment."""
    return _SENTIMENT.get(re.sub(r"(?<=\w)[_-](?=\w)", " ", _key(label)))


def match_labels(
    found: Sequence[str], known: Sequence[str], mapping: Mapping[str, str] | None = None
) -> LabelMatch:
    """Line up a file's labels with a model's: as `mapping` says, else by name, else by meaning."""
    found = ordered(found)
    by_name = {_key(label): label for label in known}
    for source, target in (mapping or {}).items():
        if _key(cell_text(target)) not in {_key(label) for label in known}:
            raise SentilabError(
                f"Cannot map {source!r} to {target!r}: the model's labels are {quoted(known)}."
            )
    asked = {_key(cell_text(a)): _key(cell_text(b)) for a, b in (mapping or {}).items()}
    keys = {label: asked.get(_key(label), _key(label)) for label in found}
    matched = _by_meaning(found, known) | {
        label: by_name[key] for label, key in keys.items() if key in by_name
    }
    if unknown := [label for label in found if label not in matched]:
        raise OptionError(
            f"The model does not know the label{'s' * (len(unknown) > 1)} {quoted(unknown)}; "
            f"it knows {quoted(known)}.",
            "map",
            "Give a mapping, such as "
            f"'{unknown[0]}={known[0]}' (--map on the command line), or remove those rows.",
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
    if len(values) == 2:
        return {label: -1 if value == values[0] else 1 for label, value in numbers.items()}
    if values in ([-1, 0, 1], [-2, -1, 0, 1, 2]):
        return numbers
    return {label: level for label in labels if (level := sentiment(label)) is not None}


def _numbers(labels: Sequence[str]) -> dict[str, float]:
    """Each label's number, or nothing unless all have one."""
    numbers = {label: value for label in labels if (value := number(label)) is not None}
    return numbers if len(numbers) == len(set(labels)) else {}


def _sentiments(labels: Sequence[str]) -> dict[str, float]:
    """Each label's sentiment, or nothing unless all have one."""
    levels: dict[str, float] = {x: level for x in labels if (level := sentiment(x)) is not None}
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
