"""How much say each member gets."""

import numpy as np

_PULL = 4.0  # towards equal shares: it steadies a few rows' blend, and thousands outweigh it


def fit_blend(
    logits: np.ndarray, targets: np.ndarray, class_weights: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """From logits [texts, classes, members]: each member's factor, and its share of the say."""
    from scipy.optimize import minimize  # slow to import, and not needed to score
    from scipy.special import log_softmax

    centred = logits - logits.mean(axis=1, keepdims=True, dtype=np.float64)
    spreads = centred.std(axis=(0, 1)).clip(min=1e-6)
    votes, rows, weights = centred / spreads, np.arange(len(targets)), class_weights[targets]

    def loss(says: np.ndarray) -> float:
        surprise = -weights @ log_softmax(votes @ says, axis=1)[rows, targets]
        return surprise + _PULL * np.square(says - says.mean()).sum() + np.square(says).sum()

    members = logits.shape[2]
    says = minimize(loss, np.ones(members) / members, bounds=[(1e-3, None)] * members).x
    return says / spreads, says / says.sum()
