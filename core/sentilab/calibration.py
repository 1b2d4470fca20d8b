"""Making a network's probabilities mean what they say."""

from dataclasses import dataclass

import numpy as np

_TEMPERATURES = np.geomspace(0.2, 50, 140)
_MISTAKES_MARKED = 2 / 3


@dataclass(frozen=True)
class Calibration:
    temperature: float  # divides the logits
    unsure_below: float  # an answer with a lower probability is marked unsure

    @staticmethod
    def fit(logits: np.ndarray, targets: np.ndarray) -> "Calibration":
        """From validation rows. The mark is set to catch two in three of their mistakes."""
        temperature, _ = best_temperature(logits, targets)
        mistakes = softmax(logits / temperature).max(axis=1)[logits.argmax(axis=1) != targets]
        mark = np.quantile(mistakes, _MISTAKES_MARKED) if len(mistakes) else 0
        # A few rows can put the mark anywhere: keep it above chance and below near-certainty.
        return Calibration(temperature, float(np.clip(mark, 1 / logits.shape[1] + 0.1, 0.9)))


def best_temperature(
    logits: np.ndarray, targets: np.ndarray, class_weights: np.ndarray | None = None
) -> tuple[float, float]:
    """The temperature with the lowest cross-entropy, and that cross-entropy."""
    weights = None if class_weights is None else class_weights[targets]
    # Platt's smoothing: n rows that are all right show no more than about n in n + 1.
    doubt = 1 / (len(logits) + 2)
    truth = (1 - doubt) * logits[np.arange(len(logits)), targets] + doubt * logits.mean(axis=1)
    highest = logits.max(axis=1)
    below = np.ascontiguousarray(logits.T - highest)  # [classes, rows]
    losses = [
        np.average(np.log(np.exp(below / t).sum(axis=0)) + (highest - truth) / t, weights=weights)
        for t in _TEMPERATURES
    ]
    return float(_TEMPERATURES[np.argmin(losses)]), float(np.min(losses))


def softmax(logits: np.ndarray) -> np.ndarray:
    raised = np.exp(logits - logits.max(axis=1, keepdims=True), dtype=np.float64)
    return raised / raised.sum(axis=1, keepdims=True)
