"""Packed tokens, seen sentence by sentence."""

from functools import cached_property

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional
from torch.nn.utils.rnn import PackedSequence

from sentilab.plugin import Batch, offsets_of


class Sentences:
    """A batch's sentences. One of more than `longest` tokens counts as several."""

    def __init__(self, batch: Batch, longest: int) -> None:
        self.batch = batch
        whole = batch.sentence_offsets
        pieces = -(-np.diff(whole) // longest)
        numbers = np.arange(pieces.sum()) - np.repeat(offsets_of(pieces)[:-1], pieces)
        self.offsets = np.append(np.repeat(whole[:-1], pieces) + numbers * longest, whole[-1])
        self.lengths = np.diff(self.offsets)

    @cached_property
    def positions(self) -> np.ndarray:
        """Each token's position in its sentence: [tokens]."""
        return np.arange(self.offsets[-1]) - np.repeat(self.offsets[:-1], self.lengths)

    def with_neighbours(self, x: Tensor, distance: int) -> Tensor:
        """[tokens, 3 * size]: the token `distance` before, itself, the one after. Zero if none."""
        has_before = self.batch.tensor(self.positions >= distance)
        has_after = self.batch.tensor(
            self.positions + distance < np.repeat(self.lengths, self.lengths)
        )
        padded = functional.pad(x, (0, 0, distance, distance))
        before, after = padded[: len(x)], padded[2 * distance :]
        return torch.cat([before * has_before[:, None], x, after * has_after[:, None]], dim=1)

    def pack(self, x: Tensor) -> PackedSequence:
        steps = torch.from_numpy(np.bincount(self.positions))
        return PackedSequence(x.index_select(0, self._time_major), steps)

    def unpack(self, packed: PackedSequence) -> Tensor:
        return torch.empty_like(packed.data).index_copy(0, self._time_major, packed.data)

    @cached_property
    def _time_major(self) -> Tensor:
        """The tokens as a recurrent layer takes them: by position, the longest sentence first."""
        order = np.lexsort((-np.repeat(self.lengths, self.lengths), self.positions))
        return self.batch.tensor(order)
