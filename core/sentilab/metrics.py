"""Figures of a model's answers, and how far those from a few rows can be trusted."""

import math
from dataclasses import dataclass

import numpy as np

SIGNIFICANT = 0.05  # a p-value below this shows a real difference
ENOUGH_ROWS = 30  # fewer support no verdict
NO_LABEL = -1  # in place of a predicted class
_Z = 1.959964  # 95% of a normal distribution


@dataclass(frozen=True)
class Confusion:
    counts: np.ndarray  # [true class, predicted class]
    no_label: np.ndarray  # [true class]: rows that got no answer, which count as misses

    @staticmethod
    def of(truth: np.ndarray, predicted: np.ndarray, classes: int) -> "Confusion":
        cells = np.zeros((classes, classes + 1), int)
        np.add.at(cells, (truth, predicted), 1)  # NO_LABEL lands in the extra, last column
        return Confusion(cells[:, :-1], cells[:, -1])

    @property
    def support(self) -> np.ndarray:
        return self.counts.sum(axis=1) + self.no_label

    @property
    def accuracy(self) -> float:
        return float(self.counts.trace() / self.support.sum())

    @property
    def majority_baseline(self) -> float:
        """The accuracy of always answering the commonest class."""
        return float(self.support.max() / self.support.sum())

    @property
    def precision(self) -> np.ndarray:
        return self.counts.diagonal() / self.counts.sum(axis=0).clip(min=1)

    @property
    def recall(self) -> np.ndarray:
        return self.counts.diagonal() / self.support.clip(min=1)

    @property
    def f1(self) -> np.ndarray:
        return 2 * self.counts.diagonal() / (self.support + self.counts.sum(axis=0)).clip(min=1)

    def macro(self, by_class: np.ndarray) -> float:
        """The mean over the classes that occur or were predicted."""
        return float(by_class[self.support + self.counts.sum(axis=0) > 0].mean())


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
