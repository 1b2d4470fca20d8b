"""Vectors from the training texts alone: which words occur near which (PPMI, then SVD)."""

import numpy as np
import torch
from scipy import sparse
from sklearn.utils.extmath import randomized_svd
from torch import Tensor

from sentilab.nn.batch import Batch
from sentilab.text.tokenizer import UNKNOWN
from sentilab.text.vectors.tables import DEVIATION

_WINDOW = 5


def learn(batch: Batch, words: int, dimensions: int, seed: int) -> Tensor:
    """[words, dimensions]. Where the texts are too few to fill a column, it is zero."""
    together = sparse.csr_array((words, words), dtype=np.float32)
    for piece in batch.pieces(1_000_000, len(batch)):
        for distance in range(1, _WINDOW + 1):
            left, right = piece.tokens[:-distance], piece.tokens[distance:]
            paired = piece.owners[:-distance] == piece.owners[distance:]
            paired &= (left != UNKNOWN) & (right != UNKNOWN)
            weights = np.full(paired.sum(), 1 / distance, np.float32)
            together += sparse.csr_array((weights, (left[paired], right[paired])), (words, words))
    pairs = (together + together.T).tocoo()
    vectors = torch.zeros(words, dimensions)
    if not pairs.nnz:
        return vectors

    totals = pairs.sum(axis=1)
    contexts = totals**0.75  # keeps rare contexts from looking the most informative
    expected = totals[pairs.row] * contexts[pairs.col] / contexts.sum()
    pairs.data = np.log(pairs.data / expected).clip(min=0)
    pairs.eliminate_zeros()
    rank = min(dimensions, words)
    left, strengths, _ = randomized_svd(pairs.tocsr(), rank, n_iter=3, random_state=seed)
    vectors[:, :rank] = torch.from_numpy(left * np.sqrt(strengths))
    return torch.nn.functional.normalize(vectors) * DEVIATION * dimensions**0.5
