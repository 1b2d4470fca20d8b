"""TextCNN and SA-KCNN against their equations, computed one text and one token at a time."""

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import expit, softmax

from sentilab_sakcnn.network import SAKCNN, SAKCNNConfig
from sentilab_textcnn.network import TextCNN, TextCNNConfig
from trained import quick, random_batch, trained

lengths = st.lists(st.integers(1, 20), min_size=1, max_size=4)
seeds = st.integers(0, 1000)
ABLATIONS = [{"positions": False}, {"dilation": 1}, {"self_attention": False}]


def scrambled(network, seed):
    """With every weight that training would move set at random, so that none hides at zero."""
    torch.manual_seed(seed)
    for weight in network.parameters():
        if weight.requires_grad:
            torch.nn.init.normal_(weight, std=0.4)
    return network.eval().requires_grad_(False)


def textcnn(seed=0):
    vectors = torch.from_numpy(np.random.default_rng(seed).normal(size=(30, 5))).float()
    return scrambled(TextCNN(TextCNNConfig(filters=4), vectors, 3), seed)


def assert_computes(network, naive, batch):
    weights = {name: weight.double().numpy() for name, weight in network.state_dict().items()}
    expected = [naive(weights, batch.select(np.array([row]))) for row in range(len(batch))]
    np.testing.assert_allclose(network(batch), expected, atol=1e-4)


def convolve(weights, layer, x, places):
    """ReLU of one window of `x`, which is zero beyond its ends."""
    kernel = weights[f"convolutions.{layer}.weight"]  # [filters, dimensions, width]
    terms = [kernel[:, :, tap] @ x[at] for tap, at in enumerate(places) if 0 <= at < len(x)]
    return np.maximum(sum(terms) + weights[f"convolutions.{layer}.bias"], 0)


def naive_textcnn(weights, text):
    maxima = []
    for table in "frozen", "trained":
        x = weights[f"{table}.weight"][text.tokens]
        for width in 3, 4, 5:
            windows = [range(first, first + width) for first in range(1 - width, len(x))]
            maxima.append(np.max([convolve(weights, len(maxima), x, w) for w in windows], axis=0))
    return weights["output.weight"] @ np.concatenate(maxima) + weights["output.bias"]


def gru(weights, direction, inputs):
    w_i, w_h, b_i, b_h = (
        np.split(weights[f"gru.{name}_l0{direction}"], 3)
        for name in ("weight_ih", "weight_hh", "bias_ih", "bias_hh")
    )
    h = np.zeros(len(b_h[0]))
    for x in inputs:
        reset, update = (expit(w_i[g] @ x + b_i[g] + w_h[g] @ h + b_h[g]) for g in (0, 1))
        candidate = np.tanh(w_i[2] @ x + b_i[2] + reset * (w_h[2] @ h + b_h[2]))
        h = (1 - update) * candidate + update * h
        yield h


def naive_sakcnn(config, weights, text):
    states = []
    for sentence in np.split(text.tokens, text.sentence_offsets[1:-1]):
        for piece in np.split(
            sentence, range(config.max_sentence, len(sentence), config.max_sentence)
        ):
            x = weights["words.weight"][piece]
            if config.positions:
                x = x + weights["positions"][: len(piece)]
            for layer, gap in enumerate([1, config.dilation]):
                found = [convolve(weights, layer, x, [t - gap, t, t + gap]) for t in range(len(x))]
                x = np.array(found) + (x if config.residual else 0)
            backward = list(gru(weights, "_reverse", x[::-1]))[::-1]
            states += list(np.hstack([list(gru(weights, "", x)), backward]))
    h = np.array(states)
    a = np.full((config.attention_rows, len(h)), 1 / len(h))
    if config.self_attention:
        a = softmax(weights["w1.weight"] @ np.tanh(weights["w2.weight"] @ h.T), axis=1)
    return weights["output.weight"] @ (a @ h).ravel() + weights["output.bias"]


@given(lengths, seeds)
def test_textcnn(lengths, seed):
    assert_computes(textcnn(seed), naive_textcnn, random_batch(lengths, seed))


@pytest.mark.parametrize("switch", [{}, {"residual": False}, *ABLATIONS], ids=str)
@settings(max_examples=10)
@given(lengths, seeds)
def test_sakcnn(switch, lengths, seed):
    config = SAKCNNConfig(units=3, attention_units=4, attention_rows=2, max_sentence=7, **switch)
    network = scrambled(SAKCNN(config, torch.zeros(30, 5), 3), seed)
    assert_computes(network, lambda *text: naive_sakcnn(config, *text), random_batch(lengths, seed))


def test_ablations_stay_off_through_training():
    whole = trained("sakcnn")
    ablated = quick("sakcnn", positions=False, dilation=1, self_attention=False)
    assert whole.network.positions.any()
    assert not ablated.network.positions.any()
    rows = [list(m.explain("not a good film", "attention").rows.values()) for m in (whole, ablated)]
    assert [np.allclose(weights, 1 / 4) for weights in rows] == [False, True]
    assert ablated.training.accuracy > 0.65


# The five slips of the published TextCNN.


def test_one_table_is_frozen_and_the_other_is_trained():
    still = quick("textcnn", vector_learning_rate=0, epochs=1).network
    moved = trained("textcnn").network
    assert torch.equal(still.trained.weight, still.frozen.weight)
    assert torch.equal(moved.frozen.weight, still.frozen.weight)
    assert not torch.equal(moved.trained.weight, moved.frozen.weight)


def test_the_table_is_trained_in_the_published_recipe_too():
    network = quick("textcnn", recipe="adam", weight_decay=0, epochs=1).network
    assert not torch.equal(network.trained.weight, network.frozen.weight)


def test_dropout_is_off_when_scoring():
    model = trained("textcnn")
    assert model.config.dropout > 0
    assert len(np.unique(model.predict_proba(["a fine film"] * 20).round(5), axis=0)) == 1
    assert model.training.accuracy in [epoch.accuracy for epoch in model.training.epochs]


@pytest.mark.parametrize("training", [False, True], ids=["plain", "fast"])
class TestOnBothPaths:
    def test_a_batch_of_one_keeps_its_axis(self, training):
        assert textcnn().train(training)(random_batch([7], 0)).shape == (1, 3)

    def test_a_text_shorter_than_a_filter_is_read(self, training):
        network = textcnn().train(training)
        network.dropout.eval()
        assert_computes(network, naive_textcnn, random_batch([1, 2, 1], 0))

    def test_padding_cannot_win_the_maximum(self, training):
        network = textcnn().train(training)
        network.dropout.eval()
        for table in network.frozen, network.trained:
            table.weight.fill_(1)
        for convolution in network.convolutions:  # any word silences a filter, and padding fires it
            convolution.weight.fill_(-1)
            convolution.bias.fill_(1)
        logits = network(random_batch([2, 40], 0))
        assert torch.equal(logits, network.output.bias.expand(2, -1))
