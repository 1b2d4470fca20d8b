"""A linear SVM with a squared hinge, by dual coordinate descent (Hsieh et al., 2008)."""

import numpy as np

from sentilab.plugin.kernels import kernel
from sentilab_nbsvm.ngrams import Rows, dot, entries, sums

_BIAS = 0.01  # the squared size of the constant feature, beside an average text's 1


class SVM:
    """Its features are n-grams' strengths times their `ratios`. It is pulled to where it starts.

    `weights` include that factor, so scoring needs no ratios.
    """

    def __init__(
        self, rows: Rows, signs: np.ndarray, costs: np.ndarray, ratios: np.ndarray
    ) -> None:
        self.rows, self.signs, self.costs = rows, signs, costs
        # An average text gets a length of 1, so that one cost suits sentences and whole reviews.
        squared_rows = rows._replace(strengths=np.square(rows.strengths))
        squares = sums(squared_rows, np.square(ratios)[None])[:, 0]  # [texts]
        average = float(squares.mean()) or 1
        self.scales, self.squared_lengths = ratios / average**0.5, squares / average + _BIAS
        self.squared_scales = np.square(self.scales)
        self.weights = np.zeros(len(ratios) + 1, np.float32)  # the last is the bias
        self.duals = np.zeros(len(signs))

    def learn(self, texts: np.ndarray) -> float:
        """Visit these texts in turn. Returns their mean loss, each as it was just before."""
        return _descend(
            texts, self.rows, self.signs, self.costs, self.squared_lengths, self.squared_scales,
            self.weights, self.duals,
        )  # fmt: skip


@kernel
def _descend(
    texts: np.ndarray,
    rows: Rows,
    signs: np.ndarray,
    costs: np.ndarray,
    squared_lengths: np.ndarray,
    squared_scales: np.ndarray,
    weights: np.ndarray,
    duals: np.ndarray,
) -> float:
    loss = 0.0
    for text in texts:
        shortfall = 1 - signs[text] * (dot(rows, text, weights) + weights[-1])
        loss += max(shortfall, 0) ** 2
        softness = 0.5 / costs[text]
        change = (shortfall - softness * duals[text]) / (squared_lengths[text] + softness)
        change = max(change, -duals[text])
        if change:
            duals[text] += change
            step = np.float32(change * signs[text])
            for at in entries(rows, text):
                column = np.uintp(rows.ngrams[at])
                weights[column] += step * rows.strengths[at] * squared_scales[column]
            weights[-1] += step * _BIAS
    return loss / len(texts)
