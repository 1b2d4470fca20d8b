"""Figures from a confusion matrix. Importing scikit-learn's would cost a second."""

from dataclasses import dataclass

import numpy as np

NO_LABEL = -1  # in place of a predicted class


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
