"""Texts packed end to end, with no padding to compute on or to leak into a result."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import torch
from torch import Tensor

CPU = torch.device("cpu")


def offsets_of(lengths: np.ndarray | Sequence[int]) -> np.ndarray:
    """Where each run starts when runs of these lengths lie end to end, then where the last ends."""
    return np.concatenate([[0], np.cumsum(lengths, dtype=np.int64)])


@dataclass(frozen=True)
class Batch:
    """Any number of texts, from one to a whole data set.

    The layout is NumPy and stays on the host, so that planning a step never waits for a GPU.
    """

    tokens: np.ndarray  # [tokens] int32 vocabulary ids
    opens_sentence: np.ndarray  # [tokens] bool, always true for a text's first token
    text_offsets: np.ndarray  # [texts + 1] int64
    device: torch.device = CPU

    def __len__(self) -> int:
        return len(self.text_offsets) - 1

    @cached_property
    def lengths(self) -> np.ndarray:
        """Tokens in each text: [texts]."""
        return np.diff(self.text_offsets)

    @cached_property
    def sentence_offsets(self) -> np.ndarray:
        """Where each sentence starts, then where the last ends: [sentences + 1]."""
        return np.append(np.flatnonzero(self.opens_sentence), len(self.tokens))

    @cached_property
    def owners(self) -> np.ndarray:
        """The text that each token belongs to: [tokens]."""
        return np.repeat(np.arange(len(self)), self.lengths)

    @cached_property
    def ids(self) -> Tensor:
        """The token ids on the device: [tokens]."""
        return self.tensor(self.tokens).long()

    @cached_property
    def distinct(self) -> tuple[Tensor, np.ndarray]:
        """The ids that occur, in order, and each token's index among them."""
        present = np.zeros(self.tokens.max() + 1, bool)
        present[self.tokens] = True
        ranks = np.cumsum(present, dtype=np.int32) - 1
        return self.tensor(np.flatnonzero(present)), ranks.take(self.tokens)

    def tensor(self, array: np.ndarray) -> Tensor:
        """Send a host array to the batch's device, without waiting for it to arrive."""
        host = torch.from_numpy(np.ascontiguousarray(array))
        if self.device.type == "cuda":
            return host.pin_memory().to(self.device, non_blocking=True)
        return host.to(self.device)

    def padded(self, values: Tensor | None = None) -> tuple[Tensor, Tensor]:
        """The ids, or any per-token values, as [texts, longest, ...], and the mask of real ones."""
        values = self.ids if values is None else values
        mask = np.arange(self.lengths.max()) < self.lengths[:, None]
        grid = values.new_zeros(mask.size, *values.shape[1:])
        grid = grid.index_copy(0, self.tensor(np.flatnonzero(mask)), values)
        return grid.unflatten(0, mask.shape), self.tensor(mask)

    def sum_by_text(self, values: Tensor) -> Tensor:
        """[tokens, ...] -> [texts, ...]."""
        return values.new_zeros(len(self), *values.shape[1:]).index_add(0, self._owners, values)

    def max_by_text(self, values: Tensor) -> Tensor:
        """[tokens, size] -> [texts, size]."""
        lowest = values.new_full((len(self), values.shape[1]), -torch.inf)
        return lowest.scatter_reduce(0, self._owners[:, None].expand_as(values), values, "amax")

    def softmax_by_text(self, scores: Tensor) -> Tensor:
        """[tokens, size] -> the same, with each column's softmax over the tokens of each text."""
        raised = (scores - self.max_by_text(scores.detach())[self._owners]).exp()
        return raised / self.sum_by_text(raised).index_select(0, self._owners)

    @cached_property
    def _owners(self) -> Tensor:
        return self.tensor(self.owners)

    def to(self, device: torch.device) -> Batch:
        return replace(self, device=device)

    def select(self, rows: np.ndarray) -> Batch:
        """These texts, in this order. A row may be asked for more than once."""
        lengths = self.lengths[rows]
        offsets = offsets_of(lengths)
        source = np.arange(offsets[-1]) + np.repeat(self.text_offsets[rows] - offsets[:-1], lengths)
        return Batch(self.tokens[source], self.opens_sentence[source], offsets, self.device)

    def keep(self, kept: np.ndarray) -> Batch:
        """The same texts with only the tokens marked in `kept`: [tokens] bool."""
        sentences = np.cumsum(self.opens_sentence)[kept]
        offsets = np.concatenate([[0], np.cumsum(kept)])[self.text_offsets]
        return Batch(self.tokens[kept], np.diff(sentences, prepend=0) > 0, offsets, self.device)

    def without_empty_texts(self) -> Batch:
        return replace(self, text_offsets=self.text_offsets[np.append(True, self.lengths > 0)])

    def pieces(self, most_tokens: int, most_texts: int = 8192) -> Iterator[Batch]:
        """Consecutive texts, at most so many at a time. A text with more tokens comes alone."""
        first = 0
        while first < len(self):
            start = self.text_offsets[first]
            fitting = int(np.searchsorted(self.text_offsets, start + most_tokens, "right")) - 1
            last = min(max(fitting, first + 1), first + most_texts)
            span = slice(start, self.text_offsets[last])
            offsets = self.text_offsets[first : last + 1] - start
            yield Batch(self.tokens[span], self.opens_sentence[span], offsets, self.device)
            first = last

    @staticmethod
    def join(batches: Sequence[Batch]) -> Batch:
        return Batch(
            np.concatenate([batch.tokens for batch in batches]),
            np.concatenate([batch.opens_sentence for batch in batches]),
            offsets_of(np.concatenate([batch.lengths for batch in batches])),
        )
