"""Figures from a confusion matrix. Importing scikit-learn's would cost a second."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Confusion:
    counts: np.ndarray  # [true class, predicted class]

    @staticmethod
    def of(truth: np.ndarray, predicted: np.ndarray, classes: int) -> "Confusion":
        cells = np.bincount(truth * classes + predicted, minlength=classes**2)
        return Confusion(cells.reshape(classes, classes))

    @property
    def support(self) -> np.ndarray:
        return self.counts.sum(axis=1)

    @property
    def accuracy(self) -> float:
        return float(self.counts.trace() / self.counts.sum())

    @property
    def majority_baseline(self) -> float:
        """The accuracy of always answering the commonest class."""
        return float(self.support.max() / self.counts.sum())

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
