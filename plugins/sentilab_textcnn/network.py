"""The config and the network."""

from typing import Annotated, Any

import torch
from pydantic import Field
from torch import Tensor, nn
from torch.nn import functional

from sentilab.plugin import Batch, Config, Network, WordVectors
from sentilab_textcnn.windows import Windows


class TextCNNConfig(Config):
    widths: tuple[Annotated[int, Field(ge=1, le=16)], ...] = Field(
        (3, 4, 5), min_length=1, max_length=8, description="Words that each kind of filter spans."
    )
    filters: int = Field(96, ge=1, le=1024, description="Filters for each width and table.")
    dropout: float = Field(0.5, ge=0, le=0.9, description="Share of features hidden in training.")


PRESETS: dict[str, dict[str, Any]] = {
    "default": {
        "dimensions": 96, "dropout": 0.15, "vector_learning_rate": 0.6, "learning_rate": 2.5e-3,
        "weight_decay": 0.3,
    },
    "paper": {
        "vectors": "glove", "dimensions": 100, "filters": 100, "tokens": "basic_english",
        "min_count": 3, "keep_pretrained_words": False, "max_tokens": 512, "recipe": "adam",
        "epochs": 60, "batch_size": 512, "learning_rate": 9e-4, "weight_decay": 5e-4,
        "word_dropout": 0, "class_balance": 0,
    },
    "debug": {"dimensions": 16, "filters": 16, "epochs": 3, "learning_rate": 0.01},
}  # fmt: skip


class TextCNN(Network):
    has_fast_path = True

    def __init__(self, config: TextCNNConfig, vectors: Tensor, classes: int) -> None:
        super().__init__()
        self.widths = config.widths
        self.frozen = WordVectors(vectors, frozen=True)
        self.trained = WordVectors(vectors)
        # Each table has convolutions of its own: the frozen table's, then the trained one's.
        self.convolutions = nn.ModuleList(
            nn.Conv1d(vectors.shape[1], config.filters, width) for width in 2 * config.widths
        )
        self.dropout = nn.Dropout(config.dropout)
        self.output = nn.Linear(len(self.convolutions) * config.filters, classes)
        for layer in self.modules():
            if isinstance(layer, nn.Conv1d | nn.Linear):
                nn.init.xavier_uniform_(layer.weight)

    def embed(self, ids: Tensor) -> Tensor:
        return torch.cat([self.frozen(ids), self.trained(ids)], dim=1)  # [tokens, 2 * dimensions]

    def classify(self, vectors: Tensor, batch: Batch) -> Tensor:
        windows = Windows(batch, max(self.widths))
        maxima = []
        for channel, convolution in self.pair(*windows.spaced(vectors).chunk(2, dim=1)):
            width = convolution.kernel_size[0]
            # A product over windows is the convolution, without a new cuDNN plan for each length.
            phrases = channel.unfold(0, width, 1).flatten(1)  # [windows, dimensions * width]
            features = functional.linear(phrases, convolution.weight.flatten(1), convolution.bias)
            maxima.append(windows.maximum(features.relu(), width))  # [texts, filters]
        return self._logits(torch.cat(maxima, dim=1))

    def forward(self, batch: Batch) -> Tensor:
        if not self.goes_fast(batch):
            return super().forward(batch)
        from sentilab_textcnn.fast import maxima  # imports numba

        distinct, _ = batch.distinct
        pairs = self.pair(self.frozen(distinct), self.trained(distinct))
        return self._logits(maxima(pairs, Windows(batch, max(self.widths))))

    def pair(self, frozen: Tensor, trained: Tensor) -> list[tuple[Tensor, nn.Conv1d]]:
        """Each convolution, with the channel that it reads."""
        channels = [frozen] * len(self.widths) + [trained] * len(self.widths)
        return list(zip(channels, self.convolutions, strict=True))  # type: ignore[arg-type]

    def _logits(self, features: Tensor) -> Tensor:
        return self.output(self.dropout(features))  # [texts, classes]
