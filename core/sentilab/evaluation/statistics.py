"""How far a figure measured on some rows can be trusted."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import bdtr

SIGNIFICANT = 0.05  # a p-value below this shows a real difference
_Z = 1.959964  # 95% of a normal distribution
_BINS = 10


def wilson_interval(right: int, rows: int) -> tuple[float, float]:
    """The 95% interval of an accuracy."""
    middle = (right + _Z**2 / 2) / (rows + _Z**2)
    reach = _Z * math.sqrt(right * (rows - right) / rows + _Z**2 / 4) / (rows + _Z**2)
    return max(middle - reach, 0.0), min(middle + reach, 1.0)


def mcnemar(only_first: int, only_second: int) -> float:
    """The exact two-sided p-value, from the rows that only one of two models gets right."""
    return min(2 * float(bdtr(min(only_first, only_second), only_first + only_second, 0.5)), 1.0)


@dataclass(frozen=True)
class Bin:
    """The answers given with about one probability."""

    confidence: float
    accuracy: float
    rows: int


def reliability(confidence: np.ndarray, right: np.ndarray) -> list[Bin]:
    bins = np.minimum(confidence * _BINS, _BINS - 1).astype(int)
    members = (bins == number for number in np.unique(bins))
    return [Bin(float(confidence[m].mean()), float(right[m].mean()), int(m.sum())) for m in members]


def calibration_error(bins: list[Bin]) -> float:
    """The expected gap between the probability given and the share that is right."""
    return sum(abs(b.confidence - b.accuracy) * b.rows for b in bins) / sum(b.rows for b in bins)
