"""DB-LSTM: a deep stack of BiLSTM layers."""

from pydantic import Field
from torch import Tensor, nn

from sentilab.plugin import ModelSpec
from sentilab_recurrent.base import PRESETS, Baseline, RecurrentConfig
from sentilab_recurrent.layers import Bidirectional, Tokens


class DBLSTMConfig(RecurrentConfig):
    layers: int = Field(2, ge=2, le=8, description="BiLSTM layers, each reading the one below.")


class DBLSTM(Baseline):
    has_fast_path = True

    def __init__(self, config: DBLSTMConfig, vectors: Tensor, classes: int) -> None:
        super().__init__(vectors, 2 * config.units, config.dropout, classes)
        sizes = [vectors.shape[1]] + [2 * config.units] * (config.layers - 1)
        self.stack = nn.Sequential(*(Bidirectional(nn.LSTM, size, config.units) for size in sizes))

    def features(self, words: Tokens) -> Tensor:
        states = self.stack(words)  # [tokens, 2 * units]
        lengths = words.batch.tensor(words.batch.lengths)[:, None]
        return words.batch.sum_by_text(states.vectors) / lengths  # the mean: [texts, 2 * units]


SPEC = ModelSpec(
    "db-lstm",
    "Stacks BiLSTM layers, and averages the top one's states.",
    DBLSTMConfig,
    DBLSTM,
    PRESETS,
)
