"""The layers, on packed tokens. Each is defined in torch, and hands a CPU's work to kernels."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils.rnn import PackedSequence

from sentilab.plugin import Batch, offsets_of


@dataclass(frozen=True)
class Tokens:
    """A vector for each token of a batch. Tokens of the same word may share a row of `table`."""

    table: Tensor  # [rows, size]
    batch: Batch
    fast: bool  # whether layers run their kernels
    rows: np.ndarray | None = None  # [tokens]; None means that token i has row i

    @property
    def vectors(self) -> Tensor:
        """[tokens, size]."""
        return self.table if self.rows is None else self._take(self.rows)

    def at(self, tokens: np.ndarray) -> Tensor:
        """The vectors of these tokens."""
        return self._take(tokens if self.rows is None else self.rows[tokens])

    def with_vectors(self, vectors: Tensor) -> "Tokens":
        """The same tokens with other vectors."""
        return Tokens(vectors, self.batch, self.fast)

    def _take(self, rows: np.ndarray) -> Tensor:
        return self.table.index_select(0, self.batch.tensor(rows))


def step_by_step(batch: Batch) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The order in which a recurrent layer takes the tokens: by position, the longest text first.

    Returns how many texts are still going at each step, and the order forwards and backwards.
    """
    going = len(batch) - np.bincount(batch.lengths).cumsum()[:-1]
    steps = np.repeat(np.arange(len(going)), going)
    ranks = np.arange(len(steps)) - offsets_of(going)[steps]
    texts = np.argsort(-batch.lengths, kind="stable")[ranks]
    return going, batch.text_offsets[texts] + steps, batch.text_offsets[texts + 1] - 1 - steps


class Bidirectional(nn.Module):
    """An LSTM or a GRU that reads each whole text both ways."""

    def __init__(self, cell: type[nn.LSTM] | type[nn.GRU], size: int, units: int) -> None:
        super().__init__()
        self.cell = cell(size, units, bidirectional=True)
        with torch.no_grad():
            # In both cells the second gate keeps the old state. It starts more open than shut.
            for name in ("bias_ih_l0", "bias_ih_l0_reverse"):
                self.cell.get_parameter(name)[units : 2 * units] += 1

    def forward(self, x: Tokens) -> Tokens:
        """[tokens, size] -> [tokens, 2 * units]: the forward states, then the backward ones."""
        going, *orders = step_by_step(x.batch)
        if x.fast and type(self.cell) in (nn.LSTM, nn.GRU):
            from sentilab_recurrent.fast.recurrence import states  # imports numba

            return x.with_vectors(states(self.cell, x.table, x.rows, going, orders))
        # Rounding compounds along a recurrence, so mixed precision stops short of it.
        with torch.autocast("cuda", enabled=False):
            packed, _ = self.cell(PackedSequence(x.at(orders[0]).float(), torch.from_numpy(going)))
        order = x.batch.tensor(orders[0])
        return x.with_vectors(torch.empty_like(packed.data).index_copy(0, order, packed.data))

    def train(self, mode: bool = True) -> Self:
        super().train(mode)
        self.cell.train()  # it has no dropout, and in eval mode cuDNN would refuse it gradients
        return self


class Phrases(nn.Module):
    """A convolution, ReLU and the maximum over time. Past a text's end, a filter sees zeros."""

    def __init__(self, size: int, filters: int, width: int) -> None:
        super().__init__()
        self.width = width
        self.filters = nn.Linear(width * size, filters)

    def forward(self, x: Tokens) -> Tensor:
        """[tokens, size] -> [texts, filters]."""
        batch = x.batch
        if x.fast:
            from sentilab_recurrent.fast.phrases import peaks  # imports numba

            weight = self.filters.weight.unflatten(1, (self.width, -1))
            return (peaks(x.vectors, weight, batch.text_offsets) + self.filters.bias).relu()
        spans = np.arange(len(batch.tokens))[:, None] + np.arange(self.width)  # [tokens, width]
        spans[spans >= batch.text_offsets[batch.owners + 1, None]] = len(batch.tokens)
        windows = functional.embedding(batch.tensor(spans), functional.pad(x.vectors, (0, 0, 0, 1)))
        return batch.max_by_text(self.filters(windows.flatten(1))).relu()


def last_states(states: Tokens) -> Tensor:
    """Where each direction ends up: [tokens, 2 * units] -> [texts, 2 * units]."""
    offsets = states.batch.text_offsets
    ends = states.at(np.concatenate([offsets[1:] - 1, offsets[:-1]]))
    (forwards, _), (_, backwards) = (end.chunk(2, dim=1) for end in ends.chunk(2))
    return torch.cat([forwards, backwards], dim=1)
