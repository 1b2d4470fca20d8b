"""The recurrent baselines: their kernels, their layers against torch's own, and their use."""

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from torch import nn
from torch.nn import functional

import sentilab
from sentilab.plugin import Batch, Subject, offsets_of
from sentilab.plugin.registry import registry
from sentilab_recurrent.asc import pool_pairs
from sentilab_recurrent.attention import AttentionConfig, Attentive
from sentilab_recurrent.layers import Bidirectional, Phrases, Tokens, last_states

MODELS = ["bilstm", "bilstm-cnn", "bigru-attention", "bilstm-attention", "asc", "db-lstm"]
WORDS = 30
lengths = st.lists(st.integers(1, 25), min_size=1, max_size=6)
sizes = st.sampled_from([4, 16, 20, 48])
seeds = st.integers(0, 1000)


def random_batch(lengths, seed):
    torch.manual_seed(seed)
    offsets = offsets_of(lengths)
    ids = np.random.default_rng(seed).integers(0, WORDS, offsets[-1], np.int32)
    return Batch(ids, np.isin(np.arange(offsets[-1]), offsets), offsets)


def build(name, dimensions=8, **settings):
    spec = registry().model(name)
    return spec.build(spec.configure(dropout=0, **settings), torch.randn(WORDS, dimensions), 3)


def close(got, expected):
    torch.testing.assert_close(got, expected, atol=3e-5, rtol=1e-3)


@pytest.mark.parametrize("name", MODELS)
@settings(max_examples=12)
@given(lengths, sizes, sizes, seeds)
def test_kernels_equal_the_definition(name, lengths, dimensions, units, seed):
    batch, network = random_batch(lengths, seed), build(name, dimensions, units=units)
    probe, results = torch.randn(len(batch), 3), []
    for network.has_fast_path in (True, False):
        assert network.goes_fast(batch) == network.has_fast_path
        logits = network(batch)
        gradients = torch.autograd.grad(logits, list(network.parameters()), probe)
        results.append([logits, *(gradient.to_dense() for gradient in gradients)])
    close(*results)


@pytest.mark.parametrize("fast", [True, False])
@settings(max_examples=12)
@given(st.sampled_from([nn.LSTM, nn.GRU]), lengths, st.integers(1, 5), seeds)
def test_layers_equal_torchs_on_each_text_alone(fast, cell, lengths, width, seed):
    batch = random_batch(lengths, seed)
    x = Tokens(torch.randn(sum(lengths), 6), batch, fast)
    reader, phrases = Bidirectional(cell, 6, 5), Phrases(6, 7, width)
    filters = phrases.filters.weight.view(7, width, 6).mT, phrases.filters.bias
    states, pooled = reader(x), pool_pairs(x)
    for row, text in enumerate(x.vectors.split(lengths)):
        expected, last = reader.cell(text)
        close(states.vectors.split(lengths)[row], expected)
        close(last_states(states)[row], (last[0] if cell is nn.LSTM else last).flatten())
        found = functional.conv1d(functional.pad(text.T, (0, width - 1)), *filters)
        close(phrases(x)[row], found.relu().amax(dim=1))
        halved = functional.max_pool1d(text.T, 2, ceil_mode=True).T
        close(pooled.vectors.split(pooled.batch.lengths.tolist())[row], halved)


@pytest.mark.parametrize("name", MODELS)
def test_a_long_text_is_read_whole_and_apart_from_its_batch(name):
    batch, network = random_batch([1, 20_000, 3], 0), build(name).eval()
    together = network(batch)
    for row in range(3):
        close(network(batch.select(np.array([row])))[0], together[row])
    vectors = network.embed(batch.ids).detach().requires_grad_()
    network.classify(vectors, batch)[1, 0].backward()
    reach = vectors.grad.abs().sum(dim=1)
    assert reach[10_001:20_001].sum() > 0 and reach[0] == reach[20_001:].sum() == 0


def test_a_changed_cell_is_run_itself_even_on_a_long_text():
    class Silent(nn.GRU):
        def forward(self, packed):
            states, last = super().forward(packed)
            return states._replace(data=0 * states.data), last

    batch, swapped = random_batch([150], 0), build("bigru-attention").eval()
    swapped.reader.cell = Silent(8, 32, bidirectional=True)
    given_it = Attentive(Silent, AttentionConfig(), torch.randn(WORDS, 8), 3).eval()
    for network in swapped, given_it:
        close(network(batch)[0], network.output.bias)
        close(network.classify(network.embed(batch.ids), batch)[0], network.output.bias)


def test_the_six_are_distinct():
    shapes = {str([tuple(p.shape) for p in build(name).parameters()]) for name in MODELS}
    assert len(shapes) == len(MODELS)


def test_cells_stay_in_the_mode_in_which_cudnn_gives_gradients():
    network = build("db-lstm").eval()
    assert [m.training for m in network.modules() if isinstance(m, nn.RNNBase)] == [True, True]
    assert not network.dropout.training


@pytest.mark.parametrize("name", MODELS)
def test_learns_saves_and_explains(name, tmp_path):
    model = sentilab.train(name, "sample", preset="debug")
    assert model.training.accuracy > 0.65
    texts = ["meh", "The food was wonderful, and the staff were lovely."]
    loaded = sentilab.load(model.save(tmp_path / "saved"))
    np.testing.assert_allclose(loaded.predict_proba(texts), model.predict_proba(texts), atol=1e-6)
    why = loaded.explain(texts[1], "integrated-gradients")
    assert why.label == "positive"
    assert max(why.tokens, key=lambda token: token.score).text in ("wonderful", "lovely")
    assert ("attention" in loaded.methods) == name.endswith("attention")


@pytest.mark.parametrize("name", ["bigru-attention", "bilstm-attention"])
def test_attention_scores_add_up_to_the_answer(name):
    batch, network = random_batch([9], 0), build(name).eval().requires_grad_(False)
    subject = Subject(network, batch, target=1)
    found = registry().explainers["attention"].attribute(subject)
    answer = subject.against_the_rest(network(batch)[0] - network.output.bias)
    assert found.scores.sum() == pytest.approx(answer.item(), abs=1e-5)
    assert found.rows["Attention"].sum() == pytest.approx(1)


def test_with_long_memory_the_last_states_hear_the_middle_of_a_text():
    def heard(long_memory):
        batch, network = random_batch([200], 0), build("bilstm", long_memory=long_memory)
        vectors = network.embed(batch.ids).detach().requires_grad_()
        network.classify(vectors, batch)[0, 0].backward()
        return vectors.grad[100].norm() / vectors.grad[0].norm()

    assert heard(False) < 1e-4 < 1e-2 < heard(True)
