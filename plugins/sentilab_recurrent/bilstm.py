"""A BiLSTM's last states: TextCNN's point of comparison."""

from torch import Tensor, nn

from sentilab.plugin import ModelSpec
from sentilab_recurrent.base import PRESETS, Baseline, RecurrentConfig
from sentilab_recurrent.layers import Bidirectional, Tokens, last_states

# It was published beside TextCNN, so it reads texts as that does.
_PAPER = PRESETS["paper"] | {
    "vectors": "glove", "tokens": "basic_english", "min_count": 3, "max_tokens": 512,
    "keep_pretrained_words": False, "validation_share": 0.1,
}  # fmt: skip


class BiLSTM(Baseline):
    def __init__(self, config: RecurrentConfig, vectors: Tensor, classes: int) -> None:
        super().__init__(vectors, 2 * config.units, config.dropout, classes)
        self.lstm = Bidirectional(nn.LSTM, vectors.shape[1], config.units)

    def features(self, words: Tokens) -> Tensor:
        states = self.lstm(words)  # [tokens, 2 * units]
        return last_states(states)  # [texts, 2 * units]


SPEC = ModelSpec(
    "bilstm",
    "Reads a text both ways with an LSTM, and answers from where each reading ends.",
    RecurrentConfig,
    BiLSTM,
    PRESETS | {"paper": _PAPER},
)
