"""The config and the network."""

from typing import Any

import torch
from pydantic import Field
from torch import Tensor, nn
from torch.nn import functional

from sentilab.plugin import Batch, Config, Network, WordVectors
from sentilab_sakcnn.sentences import Sentences


class SAKCNNConfig(Config):
    max_sentence: int = Field(
        64, ge=2, le=512, description="Tokens in a sentence. A longer one is split into pieces."
    )
    positions: bool = Field(True, description="Add a learned vector for each place in a sentence.")
    dilation: int = Field(2, ge=1, le=8, description="Of the second convolution. 1 is none.")
    residual: bool = Field(True, description="Add each convolution's input to its output.")
    units: int = Field(32, ge=1, le=512, description="GRU units in each direction.")
    self_attention: bool = Field(True, description="Without it, the GRU's states are averaged.")
    attention_units: int = Field(32, ge=1, le=512, description="Size of the attention's layer.")
    attention_rows: int = Field(4, ge=1, le=32, description="Views that the attention takes.")
    dropout: float = Field(0.3, ge=0, le=0.9, description="Share of features hidden in training.")


PRESETS: dict[str, dict[str, Any]] = {
    "paper": {
        "dimensions": 100, "units": 64, "attention_units": 64, "residual": False, "recipe": "adam",
        "epochs": 10, "batch_size": 64, "learning_rate": 1e-3, "weight_decay": 0,
        "validation_share": 0.2, "word_dropout": 0, "class_balance": 0,
    },
    "debug": {"dimensions": 16, "units": 16, "epochs": 3, "learning_rate": 0.01},
}  # fmt: skip


class SAKCNN(Network):
    has_fast_path = True

    def __init__(self, config: SAKCNNConfig, vectors: Tensor, classes: int) -> None:
        super().__init__()
        dimensions = vectors.shape[1]
        self.residual = config.residual
        self.dilations = 1, config.dilation  # by default, receptive fields of 3 and 7 tokens
        self.words = WordVectors(vectors)
        self.positions = nn.Parameter(
            torch.zeros(config.max_sentence, dimensions), config.positions
        )
        self.convolutions = nn.ModuleList(
            nn.Conv1d(dimensions, dimensions, 3, dilation=dilation) for dilation in self.dilations
        )
        self.gru = nn.GRU(dimensions, config.units, bidirectional=True)
        self.w2 = nn.Linear(2 * config.units, config.attention_units, bias=False)
        self.w1 = nn.Linear(config.attention_units, config.attention_rows, bias=False)
        if not config.self_attention:  # equal scores weigh every token alike
            nn.init.zeros_(self.w1.weight).requires_grad_(False)
        self.dropout = nn.Dropout(config.dropout)
        self.output = nn.Linear(config.attention_rows * 2 * config.units, classes)

    def embed(self, ids: Tensor) -> Tensor:
        return self.words(ids)  # [tokens, dimensions]

    def classify(self, vectors: Tensor, batch: Batch) -> Tensor:
        states = self.read(vectors, batch)  # H: [tokens, 2 * units]
        weights = self.attend(states, batch)  # A: [tokens, rows]
        pooled = batch.sum_by_text(weights[:, :, None] * states[:, None, :])
        return self._logits(pooled)  # from M: [texts, rows, 2 * units]

    def read(self, vectors: Tensor, batch: Batch) -> Tensor:
        """Each token's GRU states. Every sentence is read apart from its neighbours."""
        sentences = Sentences(batch, len(self.positions))
        x = vectors + functional.embedding(batch.tensor(sentences.positions), self.positions)
        for convolution, dilation in zip(self.convolutions, self.dilations, strict=True):
            taps = sentences.with_neighbours(x, dilation)  # [tokens, 3 * dimensions]
            weight = convolution.weight.transpose(1, 2).flatten(1)  # type: ignore[operator]
            found = functional.linear(taps, weight, convolution.bias).relu()  # type: ignore[arg-type]
            x = x + found if self.residual else found
        # Rounding compounds along a recurrence, so mixed precision stops short of it.
        with torch.autocast("cuda", enabled=False):
            return sentences.unpack(self.gru(sentences.pack(x.float()))[0])

    def attend(self, states: Tensor, batch: Batch) -> Tensor:
        """A = softmax(W1 tanh(W2 Hᵀ)), over all the tokens of each text: [tokens, rows]."""
        return batch.softmax_by_text(self.w1(self.w2(states).tanh()).float())

    def forward(self, batch: Batch) -> Tensor:
        if not self.goes_fast(batch):
            return super().forward(batch)
        from sentilab_sakcnn.fast import Layers, pool  # imports numba

        layers = Layers(self.positions, self.convolutions, self.gru, self.w2, self.w1)
        table = self.words(batch.distinct[0])
        return self._logits(pool(layers, table, batch, self.dilations, self.residual))

    def _logits(self, pooled: Tensor) -> Tensor:
        return self.output(self.dropout(pooled.flatten(1)))  # [texts, classes]
