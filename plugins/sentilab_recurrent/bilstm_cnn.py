"""A convolution for local features, beside a BiLSTM for context."""

import torch
from pydantic import Field
from torch import Tensor, nn

from sentilab.plugin import ModelSpec
from sentilab_recurrent.base import PRESETS, Baseline, RecurrentConfig
from sentilab_recurrent.layers import Bidirectional, Phrases, Tokens, last_states


class BiLSTMCNNConfig(RecurrentConfig):
    width: int = Field(3, ge=1, le=16, description="Words that a filter spans.")
    filters: int = Field(64, ge=1, le=1024, description="Filters of the convolution.")


class BiLSTMCNN(Baseline):
    has_fast_path = True

    def __init__(self, config: BiLSTMCNNConfig, vectors: Tensor, classes: int) -> None:
        super().__init__(vectors, config.filters + 2 * config.units, config.dropout, classes)
        self.phrases = Phrases(vectors.shape[1], config.filters, config.width)
        self.lstm = Bidirectional(nn.LSTM, vectors.shape[1], config.units)

    def features(self, words: Tokens) -> Tensor:
        local = self.phrases(words)  # [texts, filters]
        context = last_states(self.lstm(words))  # [texts, 2 * units]
        return torch.cat([local, context], dim=1)


SPEC = ModelSpec(
    "bilstm-cnn",
    "Joins the strongest phrases that a convolution finds with a BiLSTM's reading.",
    BiLSTMCNNConfig,
    BiLSTMCNN,
    PRESETS,
)
