"""How far a figure from a few rows can be trusted."""

import math

SIGNIFICANT = 0.05  # a p-value below this shows a real difference
ENOUGH_ROWS = 30  # fewer support no verdict
_Z = 1.959964  # 95% of a normal distribution


def wilson_interval(accuracy: float, rows: int) -> tuple[float, float]:
    """The 95% interval of an accuracy."""
    middle = (accuracy * rows + _Z**2 / 2) / (rows + _Z**2)
    reach = _Z * math.sqrt(accuracy * (1 - accuracy) * rows + _Z**2 / 4) / (rows + _Z**2)
    return max(middle - reach, 0.0), min(middle + reach, 1.0)


def with_interval(accuracy: float, rows: int) -> str:
    """An accuracy as people are shown it: 91.2% (88.0% to 93.6%)."""
    return "{:.1%} ({:.1%} to {:.1%})".format(accuracy, *wilson_interval(accuracy, rows))


def mcnemar(only_first: int, only_second: int) -> float:
    """The exact two-sided p-value, from the rows that only one of two models gets right."""
    from scipy.special import bdtr

    return min(2 * float(bdtr(min(only_first, only_second), only_first + only_second, 0.5)), 1.0)
