"""Fitting each member's weight in the blend."""

import numpy as np

_PULL = 4.0  # a penalty on unequal shares, which matters only when there are few rows


def fit_blend(
    logits: np.ndarray, targets: np.ndarray, class_weights: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """From logits [texts, classes, members]: each member's factor, and its share of the blend."""
    from scipy.optimize import minimize  # slow to import, and not needed to score
    from scipy.special import log_softmax

    centred = logits - logits.mean(axis=1, keepdims=True, dtype=np.float64)
    deviations = centred.std(axis=(0, 1)).clip(min=1e-6)
    votes, rows, weights = centred / deviations, np.arange(len(targets)), class_weights[targets]

    def loss(factors: np.ndarray) -> float:
        cross_entropy = -weights @ log_softmax(votes @ factors, axis=1)[rows, targets]
        unevenness = np.square(factors - factors.mean()).sum()
        return cross_entropy + _PULL * unevenness + np.square(factors).sum()

    members = logits.shape[2]
    factors = minimize(loss, np.ones(members) / members, bounds=[(1e-3, None)] * members).x
    return factors / deviations, factors / factors.sum()
