"""Whether answers that are given with 80% are right 80% of the time."""

from dataclasses import dataclass

import numpy as np

_BINS = 10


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
    rows = sum(b.rows for b in bins)
    return sum(abs(b.confidence - b.accuracy) * b.rows / rows for b in bins)
