"""A BiGRU or a BiLSTM, additive attention with one row, and the dense output layer."""

from functools import partial

import torch
from pydantic import Field
from torch import Tensor, nn

from sentilab.plugin import Attribution, ExplainerSpec, ModelSpec, Subject
from sentilab_recurrent.base import PRESETS, Baseline, RecurrentConfig
from sentilab_recurrent.layers import Bidirectional, Tokens


class AttentionConfig(RecurrentConfig):
    attention_units: int = Field(32, ge=1, le=512, description="Size of the attention's layer.")


class Attentive(Baseline):
    has_fast_path = True

    def __init__(
        self,
        cell: type[nn.LSTM] | type[nn.GRU],
        config: AttentionConfig,
        vectors: Tensor,
        classes: int,
    ) -> None:
        super().__init__(vectors, 2 * config.units, config.dropout, classes)
        self.reader = Bidirectional(cell, vectors.shape[1], config.units)
        self.keys = nn.Linear(2 * config.units, config.attention_units)
        self.query = nn.Linear(config.attention_units, 1, bias=False)

    def features(self, words: Tokens) -> Tensor:
        states = self.reader(words)  # [tokens, 2 * units]
        weights = self.attend(states)  # [tokens, 1]
        return words.batch.sum_by_text(weights * states.vectors)  # [texts, 2 * units]

    def attend(self, states: Tokens) -> Tensor:
        """softmax(q · tanh(K h + b)), over the tokens of each text."""
        scores = self.query(self.keys(states.vectors).tanh()).float()  # [tokens, 1]
        return states.batch.softmax_by_text(scores)


@torch.no_grad()
def attended_words(subject: Subject) -> Attribution:
    """A logit is a sum over the tokens: each one's weight, times its state's vote."""
    network, batch = subject.network, subject.batch
    assert isinstance(network, Attentive)
    states = network.reader(network.tokens(network.embed(batch.ids), batch))
    weights = network.attend(states)[:, 0]  # [tokens]
    votes = states.vectors @ subject.against_the_rest(network.output.weight)  # [tokens]
    return Attribution((weights * votes).numpy(), rows={"Attention": weights.numpy()})


EXPLAINER = ExplainerSpec(
    "attention",
    "Where a BiGRU's or a BiLSTM's attention looks, and what it finds there.",
    attended_words,
    Attentive,
)
SPECS = [
    ModelSpec(
        f"bi{cell.__name__.lower()}-attention",
        f"Reads a text with a Bi{cell.__name__}, then weighs its words by one row of attention.",
        AttentionConfig,
        partial(Attentive, cell),
        PRESETS | {"paper": PRESETS["paper"] | {"attention_units": 64}},
    )
    for cell in (nn.GRU, nn.LSTM)
]
