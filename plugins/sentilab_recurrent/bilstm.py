"""A BiLSTM's last states: TextCNN's point of comparison."""

import torch
from pydantic import Field
from torch import Tensor, nn

from sentilab.plugin import ModelSpec
from sentilab_recurrent.base import PRESETS, Baseline, RecurrentConfig
from sentilab_recurrent.layers import Bidirectional, Tokens, last_states

# It was published beside TextCNN, so it reads texts as that does.
_PAPER = PRESETS["paper"] | {
    "vectors": "glove", "tokens": "basic_english", "min_count": 3, "max_tokens": 512,
    "keep_pretrained_words": False, "validation_share": 0.1, "long_memory": False,
}  # fmt: skip


class BiLSTMConfig(RecurrentConfig):
    long_memory: bool = Field(True, description="Start the gates so that they forget slowly.")


class BiLSTM(Baseline):
    has_fast_path = True

    def __init__(self, config: BiLSTMConfig, vectors: Tensor, classes: int) -> None:
        super().__init__(vectors, 2 * config.units, config.dropout, classes)
        self.lstm = Bidirectional(nn.LSTM, vectors.shape[1], config.units)
        if config.long_memory:
            _forget_slowly(self.lstm.cell)

    def features(self, words: Tokens) -> Tensor:
        states = self.lstm(words)  # [tokens, 2 * units]
        return last_states(states)  # [texts, 2 * units]


@torch.no_grad()
def _forget_slowly(lstm: nn.RNNBase) -> None:
    """Each unit starts as a running mean over 2 to 256 tokens, so the middle reaches the ends."""
    for name in ("bias_ih_l0", "bias_ih_l0_reverse"):
        enter, forget, *_ = lstm.get_parameter(name).chunk(4)
        forget.copy_(torch.linspace(1, 255, len(forget)).log())
        enter.copy_(-forget)


SPEC = ModelSpec(
    "bilstm",
    "Reads a text both ways with an LSTM, and answers from where each reading ends.",
    BiLSTMConfig,
    BiLSTM,
    PRESETS | {"paper": _PAPER},
)
