"""Making a network's probabilities mean what they say, and checking that they do."""

from dataclasses import dataclass

import numpy as np

_TEMPERATURES = np.geomspace(0.2, 50, 140)
_MISTAKES_MARKED = 2 / 3
_BINS = 10


@dataclass(frozen=True)
class Calibration:
    temperature: float  # divides the logits
    unsure_below: float  # an answer with a lower probability is marked unsure
    fades: bool = True  # whether an answer tends to even odds as fewer words are known

    @staticmethod
    def fit(logits: np.ndarray, truth: np.ndarray) -> "Calibration":
        """From validation rows. The mark is set to catch two in three of their mistakes."""
        temperature, _ = best_temperature(logits, truth)
        is_wrong = logits.argmax(axis=1) != truth.argmax(axis=1)
        mistakes = softmax(logits / temperature).max(axis=1)[is_wrong]
        mark = np.quantile(mistakes, _MISTAKES_MARKED) if len(mistakes) else 0
        # A few rows can put the mark anywhere: keep it above chance and below near-certainty.
        return Calibration(temperature, float(np.clip(mark, 1 / logits.shape[1] + 0.1, 0.9)))


def best_temperature(
    logits: np.ndarray, truth: np.ndarray, weights: np.ndarray | None = None
) -> tuple[float, float]:
    """The temperature with the lowest cross-entropy, and that cross-entropy.

    `truth` holds each row's probability for each class, and `weights` what each row counts for.
    """
    # Platt's smoothing: n rows that are all right show no more than about n in n + 1.
    doubt = 1 / (len(logits) + 2)
    wanted = (1 - doubt) * (logits * truth).sum(axis=1) + doubt * logits.mean(axis=1)
    highest = logits.max(axis=1)
    below = np.ascontiguousarray(logits.T - highest)  # [classes, rows]
    losses = [
        np.average(np.log(np.exp(below / t).sum(axis=0)) + (highest - wanted) / t, weights=weights)
        for t in _TEMPERATURES
    ]
    return float(_TEMPERATURES[np.argmin(losses)]), float(np.min(losses))


def softmax(logits: np.ndarray) -> np.ndarray:
    raised = np.exp(logits - logits.max(axis=1, keepdims=True), dtype=np.float64)
    return raised / raised.sum(axis=1, keepdims=True)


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
