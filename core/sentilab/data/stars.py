"""Ratings, as numbers, phrases or the words of a survey's scale, grouped into three classes."""

from collections import Counter
from collections.abc import Iterable, Mapping

from sentilab.data.cells import fold
from sentilab.data.labels import is_missing, rating, sentiment

_NEUTRAL = {(1, 5): (3, 3), (0, 4): (2, 2), (1, 7): (4, 4), (1, 10): (5, 6)}  # by scale
_ALREADY_GROUPED = {"negative", "neutral", "positive", "neg", "neu", "neut", "pos"}
_RARE = 0.02  # of the rows


def star_groups(labels: Iterable[str]) -> dict[str, str]:
    """Each rating's class. Stray values have none, and nor have labels that are not ratings."""
    counts = Counter({label: n for label, n in Counter(labels).items() if not is_missing(label)})
    levels = _number_levels(counts) or _word_levels(counts)
    if sum(counts[label] for label in levels) < counts.total() / 2:
        return {}
    return {
        label: "negative" if level < 0 else "positive" if level > 0 else "neutral"
        for label, level in levels.items()
    }


def are_ratings(labels: Iterable[str]) -> bool:
    return bool(star_groups(labels))


def _word_levels(counts: Mapping[str, int]) -> dict[str, float]:
    levels = {label: level for label in counts if (level := sentiment(label)) is not None}
    steps = sorted(set(levels.values()))
    if len(steps) == 5 and any(fold(label).startswith("not at all") for label in levels):
        return {label: level - steps[2] for label, level in levels.items()}  # it has no "neutral"
    is_scale = len(steps) > 2 or any(abs(step) != 1 for step in steps)
    return levels if is_scale and not _ALREADY_GROUPED.issuperset(map(fold, levels)) else {}


def _number_levels(counts: Mapping[str, int]) -> dict[str, float]:
    """How far each rating lies above or below the middle of the scale that most rows are on."""
    ratings = {label: found for label in counts if (found := rating(label))}
    values, tops = Counter[float](), Counter[int | None]()
    for label, found in ratings.items():
        values[found.value] += counts[label]
        tops[found.out_of] += counts[label]
    if values.total() <= sum(counts.values()) / 10:
        return {}  # words, with a few numbers among them
    if _share_above(values, 2) < _RARE and not any(found.marked for found in ratings.values()):
        return {}  # classes, such as 0 and 1
    stated = tops.most_common(1)[0][0]
    low, high = (1, stated) if stated else _scale(values)
    start = 0 if _usual(values, 0) else 0.5  # a lone 0 often stands for no rating
    bad, good = _NEUTRAL[low, high]
    levels = {
        label: min(value - bad, 0) + max(value - good, 0)
        for label, (value, out_of, _) in ratings.items()
        if start <= value <= high and out_of in (None, high)
    }
    off_scale = [counts[label] for label in ratings if label not in levels]
    if len(off_scale) > 1 and sum(off_scale) > values.total() / 10:
        return {}  # some other kind of number
    # Words may stand among the numbers, as at the ends of a survey's scale. "No" is not one.
    words = {x: sentiment(x) for x in counts if fold(x) not in ("no", "-", "false")}
    return levels and levels | {x: level for x, level in words.items() if level is not None}


def _scale(values: Counter[float]) -> tuple[int, int]:
    # Slips repeat one value, as 10 does, where a longer scale has several above 5.
    several = sum(5 < value <= 10 for value in values) > 1
    if _share_above(values, 5) >= (_RARE if several else 0.2):
        return (
            (1, 7) if values[7] and not values[0] and _share_above(values, 7) < _RARE else (1, 10)
        )
    return (0, 4) if _usual(values, 0) and values[4] and not _usual(values, 5) else (1, 5)


def _share_above(values: Counter[float], top: int) -> float:
    return sum(n for value, n in values.items() if top < value <= 10) / values.total()


def _usual(values: Counter[float], value: float) -> bool:
    return values[value] >= _RARE * values.total()
