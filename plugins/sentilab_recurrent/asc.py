"""ASC: a BiLSTM with max-pooling, whose output is seen in four parallel views."""

from typing import Annotated

import numpy as np
import torch
from pydantic import Field
from torch import Tensor, nn

from sentilab.plugin import ModelSpec
from sentilab_recurrent.base import PRESETS, Baseline, RecurrentConfig
from sentilab_recurrent.layers import Bidirectional, Phrases, Tokens


class ASCConfig(RecurrentConfig):
    widths: tuple[Annotated[int, Field(ge=1, le=16)], ...] = Field(
        (1, 2, 3, 4), min_length=1, max_length=8, description="Pooled states that each view spans."
    )
    filters: int = Field(32, ge=1, le=1024, description="Filters in each view.")


class ASC(Baseline):
    has_fast_path = True

    def __init__(self, config: ASCConfig, vectors: Tensor, classes: int) -> None:
        super().__init__(vectors, len(config.widths) * config.filters, config.dropout, classes)
        self.lstm = Bidirectional(nn.LSTM, vectors.shape[1], config.units)
        self.views = nn.ModuleList(
            Phrases(2 * config.units, config.filters, width) for width in config.widths
        )

    def features(self, words: Tokens) -> Tensor:
        states = self.lstm(words)  # [tokens, 2 * units]
        pooled = pool_pairs(states)  # [tokens / 2, 2 * units]
        return torch.cat([view(pooled) for view in self.views], dim=1)  # [texts, views * filters]


def pool_pairs(x: Tokens) -> Tokens:
    """The maximum of each two neighbours. A text's odd token out is paired with itself."""
    batch = x.batch
    opens_pair = (np.arange(len(batch.tokens)) - batch.text_offsets[batch.owners]) % 2 == 0
    firsts = np.flatnonzero(opens_pair)
    seconds = np.append(firsts[1:], len(batch.tokens)) - 1
    first, second = x.at(np.concatenate([firsts, seconds])).chunk(2)
    # The same as torch.maximum, whose backward pass is several times slower.
    return Tokens(first + (second - first).relu(), batch.keep(opens_pair), x.fast)


SPEC = ModelSpec(
    "asc",
    "Max-pools a BiLSTM's states, then looks at them through filters of four widths.",
    ASCConfig,
    ASC,
    PRESETS,
)
