"""The shape of every network: words to vectors, then vectors to logits."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from sentilab.nn.batch import Batch

FAST_FROM = 20_000  # tokens: less is scored before a compiled kernel has even loaded


class Network(nn.Module):
    """Explanations attribute `classify` to what `embed` returns, so all else belongs there."""

    #: Whether `forward` runs kernels of its own, in bounded memory, whenever `goes_fast` is true.
    has_fast_path = False

    def embed(self, ids: Tensor) -> Tensor:
        """[tokens] -> [tokens, dimensions]. Zero stands for no word."""
        raise NotImplementedError

    def classify(self, vectors: Tensor, batch: Batch) -> Tensor:
        """[tokens, dimensions] -> [texts, classes]. Every text has at least one token."""
        raise NotImplementedError

    def forward(self, batch: Batch) -> Tensor:
        """The definition. A faster override must equal it in outputs and gradients."""
        return self.classify(self.embed(batch.ids), batch)

    def goes_fast(self, batch: Batch) -> bool:
        """Whether this batch is work for CPU kernels."""
        is_large = self.training or len(batch.tokens) >= FAST_FROM
        return self.has_fast_path and batch.device.type == "cpu" and is_large


class WordVectors(nn.Module):
    """A table of word vectors, of which a training step touches only the rows that it read."""

    weight: Tensor  # [words, dimensions]

    def __init__(self, vectors: Tensor, *, frozen: bool = False) -> None:
        super().__init__()
        self.weight = nn.Parameter(vectors.clone(), requires_grad=not frozen)

    def forward(self, ids: Tensor) -> Tensor:
        # A GPU clears a whole gradient faster than it sorts a sparse one.
        return functional.embedding(ids, self.weight, sparse=ids.device.type == "cpu")

    @torch.no_grad()
    def round_to_half(self) -> None:
        """Tables are most of a checkpoint, which halves when 16 bits hold them exactly."""
        self.weight.copy_(self.weight.half())
