"""What the baselines share: word vectors at one end, dropout and a linear layer at the other."""

from typing import Any

import torch
from pydantic import Field
from torch import Tensor, nn

from sentilab.plugin import Batch, Config, Network, WordVectors
from sentilab_recurrent.layers import Tokens

_LONG_TEXT = 100  # tokens
_SCORED_AT_ONCE = 16_384  # tokens; every layer keeps something for each


class RecurrentConfig(Config):
    units: int = Field(32, ge=1, le=512, description="Recurrent units in each direction.")
    dropout: float = Field(0.3, ge=0, le=0.9, description="Share of features hidden in training.")


# The comparison's table of sizes is lost, so its baselines take those chosen for SA-KCNN.
PRESETS: dict[str, dict[str, Any]] = {
    "paper": {
        "dimensions": 100, "units": 64, "recipe": "adam", "epochs": 10, "batch_size": 64,
        "learning_rate": 1e-3, "weight_decay": 0, "validation_share": 0.2, "word_dropout": 0,
        "class_balance": 0,
    },
    "debug": {"dimensions": 16, "units": 16, "epochs": 3, "learning_rate": 0.01},
}  # fmt: skip


class Baseline(Network):
    """A subclass says how a text's word vectors become its `features`."""

    def __init__(self, vectors: Tensor, features: int, dropout: float, classes: int) -> None:
        super().__init__()
        self.words = WordVectors(vectors)
        self.dropout = nn.Dropout(dropout)
        self.output = nn.Linear(features, classes)

    def features(self, words: Tokens) -> Tensor:
        """[tokens, dimensions] -> [texts, features]."""
        raise NotImplementedError

    def embed(self, ids: Tensor) -> Tensor:
        return self.words(ids)  # [tokens, dimensions]

    def classify(self, vectors: Tensor, batch: Batch) -> Tensor:
        return self._logits(self.features(self.tokens(vectors, batch)))

    def forward(self, batch: Batch) -> Tensor:
        if not self.goes_fast(batch):
            return super().forward(batch)
        features = []
        for piece in [batch] if self.training else batch.pieces(_SCORED_AT_ONCE):
            distinct, rows = piece.distinct  # so that each word is projected just once
            features.append(self.features(Tokens(self.words(distinct), piece, True, rows)))
        return self._logits(torch.cat(features))

    def goes_fast(self, batch: Batch) -> bool:
        """For one long text too: torch's own backward pass is quadratic in a text's length."""
        is_long = batch.device.type == "cpu" and batch.lengths.max() > _LONG_TEXT
        return super().goes_fast(batch) or (bool(is_long) and self.fast_path_applies())

    def tokens(self, vectors: Tensor, batch: Batch) -> Tokens:
        return Tokens(vectors, batch, self.goes_fast(batch))

    def _logits(self, features: Tensor) -> Tensor:
        return self.output(self.dropout(features))  # [texts, classes]
