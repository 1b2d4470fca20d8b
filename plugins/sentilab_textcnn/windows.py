"""How filters slide over packed texts."""

import numpy as np
from torch import Tensor

from sentilab.plugin import Batch


class Windows:
    """Texts in one row, with gaps of zeros that keep any filter from spanning two of them.

    A text owns every window that holds one of its tokens. So a filter sees each token at each of
    its offsets, a one-token text has windows, and no window of padding alone can win.
    """

    def __init__(self, batch: Batch, widest: int) -> None:
        self.batch = batch
        self.gap = widest - 1
        self.starts = batch.text_offsets[:-1] + self.gap * np.arange(1, len(batch) + 1)  # [texts]
        self.size = len(batch.tokens) + self.gap * (len(batch) + 1)

    def spaced(self, vectors: Tensor) -> Tensor:
        """[tokens, dimensions] -> [size, dimensions]."""
        positions = np.arange(len(vectors)) + self.gap * (self.batch.owners + 1)
        row = vectors.new_zeros(self.size, vectors.shape[1])
        return row.index_copy(0, self.batch.tensor(positions), vectors)

    def maximum(self, features: Tensor, width: int) -> Tensor:
        """The maximum over time: [windows, filters], none negative -> [texts, filters]."""
        texts = len(self.batch)
        first = np.arange(len(features))
        owners = np.searchsorted(self.starts, first + width) - 1
        owners[(owners < 0) | (first >= (self.starts + self.batch.lengths)[owners])] = texts
        index = self.batch.tensor(owners)[:, None].expand_as(features)
        maxima = features.new_zeros(texts + 1, features.shape[1])  # the last row takes the gaps
        return maxima.scatter_reduce(0, index, features, "amax")[:texts]
