"""The config and the network."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import torch
from pydantic import Field
from torch import Tensor

from sentilab.plugin import UNKNOWN, Batch, Config, Network
from sentilab_nbsvm.hashing import MIXER, UNUSED_BITS

_ENDING = 1.75  # what an n-gram counts for in the ending, where reviews give their verdict


class NBSVMConfig(Config):
    longest: int = Field(3, ge=1, le=6, description="Tokens in the longest n-gram.")
    by_length: bool = Field(True, description="Divide features by the root of the text's length.")
    ending: float = Field(
        0.15, ge=0, le=0.5, description="The share of a text, at its end, that counts for more."
    )
    cost: float = Field(
        0.5, ge=1e-3, le=100, description="The SVM's C. A higher one fits the rows more closely."
    )
    smoothing: float = Field(
        2, ge=0.01, le=100, description="Added to each n-gram's count for its naive-Bayes ratio."
    )
    naive_bayes: float = Field(
        0.07,
        ge=0,
        le=1,
        description="How much of naive Bayes the SVM's weights are pulled towards.",
    )
    max_weights: int = Field(
        4_000_000,
        ge=1000,
        le=100_000_000,
        description="The most n-grams times classes. The rarest n-grams are dropped to fit.",
    )
    min_count: int = Field(1, ge=1, le=1000, description="How often a word must occur to be known.")
    # There are no word vectors, so ask for the cheapest.
    vectors: str = "random"
    dimensions: int = 4
    keep_pretrained_words: bool = False


IGNORES = (
    "batch_size", "learning_rate", "vector_learning_rate", "weight_decay", "recipe", "word_dropout",
    "vectors", "dimensions", "keep_pretrained_words",
)  # fmt: skip

PRESETS: dict[str, dict[str, Any]] = {
    "paper": {"by_length": False, "ending": 0, "smoothing": 1, "class_balance": 0},
    "debug": {"longest": 2, "epochs": 3},
}


class NBSVM(Network):
    """A linear classifier on which n-grams a text holds. Training gives the table its size."""

    has_fast_path = True
    hashes: Tensor  # [ngrams] int32, rising
    weights: Tensor  # [classes, ngrams]
    bias: Tensor  # [classes]

    def __init__(self, config: NBSVMConfig, classes: int, ngrams: int = 0) -> None:
        super().__init__()
        self.config = config
        self.register_buffer("hashes", torch.zeros(ngrams, dtype=torch.int32))
        self.register_buffer("weights", torch.zeros(classes, ngrams))
        self.register_buffer("bias", torch.zeros(classes))

    def embed(self, ids: Tensor) -> Tensor:
        """A gate for each token, which explanations turn down to fade its n-grams out."""
        return (ids != UNKNOWN).float()[:, None]  # [tokens, 1]

    def classify(self, vectors: Tensor, batch: Batch) -> Tensor:
        texts, columns, values = self.features(vectors, batch)
        votes = (self.weights[:, columns] * values).T  # [features, classes]
        return self.bias.expand(len(batch), -1).index_add(0, texts, votes)

    def features(self, vectors: Tensor, batch: Batch) -> tuple[Tensor, Tensor, Tensor]:
        """The sparse matrix [texts, ngrams], text by text: each entry's text, column and value."""
        owners, pairs, products = batch.tensor(batch.owners), [], []
        strengths = batch.tensor(self.strengths(batch))
        for spans, columns in self.find(batch):
            pairs.append(owners[spans[:, 0]] * len(self.hashes) + columns)
            products.append(vectors[spans, 0].prod(dim=1) * strengths[spans[:, 0]])
        # An n-gram counts once in a text, as its strongest occurrence.
        distinct, which = torch.cat(pairs).unique(return_inverse=True)
        presence = vectors.new_full(distinct.shape, -torch.inf)
        presence = presence.scatter_reduce(0, which, torch.cat(products), "amax")
        return distinct // len(self.hashes), distinct % len(self.hashes), presence

    def strengths(self, batch: Batch) -> np.ndarray:
        """What an n-gram counts for, by the token that it starts at: [tokens]."""
        lengths = batch.lengths
        endings = (lengths * self.config.ending).astype(int)
        scales = lengths ** (-0.5 * self.config.by_length)
        by_part = np.outer(scales, [1, _ENDING]).astype(np.float32)  # [texts, body and ending]
        return by_part.ravel().repeat(np.column_stack([lengths - endings, endings]).ravel())

    def find(self, batch: Batch) -> Iterator[tuple[Tensor, Tensor]]:
        """For each n, the known n-grams' tokens [found, n] and columns in the table [found]."""
        firsts, ends = np.arange(len(batch.tokens)), batch.text_offsets[batch.owners + 1]
        mixed = np.zeros(len(firsts), np.uint64)
        for n in range(1, self.config.longest + 1):
            last = batch.tokens.take(firsts + n - 1, mode="clip")
            whole = (firsts + n <= ends[firsts]) & (last != UNKNOWN)
            firsts, mixed = firsts[whole], (mixed[whole] ^ last[whole].astype(np.uint64)) * MIXER
            hashes = batch.tensor((mixed >> UNUSED_BITS).astype(np.int32))
            columns = torch.searchsorted(self.hashes, hashes)
            known = torch.searchsorted(self.hashes, hashes, right=True) > columns
            yield batch.tensor(firsts[:, None] + np.arange(n))[known], columns[known]

    def forward(self, batch: Batch) -> Tensor:
        if not self.goes_fast(batch):
            return super().forward(batch)
        from sentilab_nbsvm.ngrams import score  # imports numba

        hashes, weights = self.hashes.numpy(), self.weights.numpy()
        totals = score(batch, self.strengths, self.config.longest, hashes, weights)
        return torch.from_numpy(totals) + self.bias
