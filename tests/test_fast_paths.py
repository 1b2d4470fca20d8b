"""Each fast path equals its network's plain definition, in outputs and in gradients."""

import multiprocessing
import os
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from sentilab.plugin import Network
from sentilab_sakcnn.network import SAKCNN, SAKCNNConfig
from sentilab_textcnn.network import TextCNN, TextCNNConfig
from trained import both, random_batch, sample, trained

WORDS = 30
lengths = st.lists(st.integers(1, 40), min_size=1, max_size=6)
sizes = st.sampled_from([4, 16, 20, 48])
seeds = st.integers(0, 1000)


def assert_paths_agree(network, batch):
    assert network.goes_fast(batch)
    probe = torch.randn(len(batch), 3)
    learned = [parameter for parameter in network.parameters() if parameter.requires_grad]
    fast, plain = network(batch), Network.forward(network, batch)
    torch.testing.assert_close(fast, plain, atol=2e-5, rtol=1e-4)
    gradients = [torch.autograd.grad(logits, learned, probe) for logits in (fast, plain)]
    for got, expected in zip(*gradients, strict=True):
        torch.testing.assert_close(got.to_dense(), expected.to_dense(), atol=2e-5, rtol=1e-3)
    with torch.no_grad():
        torch.testing.assert_close(network(batch), plain, atol=2e-5, rtol=1e-4)


@given(lengths, sizes, sizes, st.sampled_from([(3, 4, 5), (1, 4)]), seeds)
def test_textcnn(lengths, dimensions, filters, widths, seed):
    torch.manual_seed(seed)
    config = TextCNNConfig(filters=filters, widths=widths, dropout=0)
    network = TextCNN(config, torch.randn(WORDS, dimensions), 3)
    torch.nn.init.normal_(network.trained.weight)
    assert_paths_agree(network, random_batch(lengths, seed))


@given(lengths, sizes, sizes, sizes, st.sampled_from([1, 4, 17]), st.booleans(), seeds)
def test_sakcnn(lengths, dimensions, units, attention_units, rows, residual, seed):
    torch.manual_seed(seed)
    config = SAKCNNConfig(
        units=units,
        attention_units=attention_units,
        attention_rows=rows,
        residual=residual,
        max_sentence=9,
        dropout=0,
    )
    network = SAKCNN(config, torch.randn(WORDS, dimensions), 3)
    torch.nn.init.normal_(network.positions)
    assert_paths_agree(network, random_batch(lengths, seed))


@pytest.mark.parametrize(
    "switch",
    [{"positions": False}, {"dilation": 1}, {"dilation": 8}, {"self_attention": False}],
    ids=str,
)
@settings(max_examples=8)
@given(lengths, seeds)
def test_sakcnn_under_each_ablation(switch, lengths, seed):
    torch.manual_seed(seed)
    config = SAKCNNConfig(max_sentence=9, dropout=0, **switch)
    network = SAKCNN(config, torch.randn(WORDS, 20), 3)
    assert_paths_agree(network, random_batch(lengths, seed))


@pytest.fixture
def large_job(architecture, monkeypatch):
    """A model, enough texts for the compiled scanner and the kernels, and their probabilities."""
    monkeypatch.setenv("CPU_CORES", "3")
    model, texts = trained(architecture), sample().texts * 3
    assert model.network.goes_fast(model.vocabulary.encode(texts))
    return model, texts, model.predict_proba(texts)


@both
def test_several_threads_can_share_the_kernels(large_job):
    model, texts, expected = large_job
    with ThreadPoolExecutor(4) as pool:
        found = list(pool.map(lambda turn: model.predict_proba(texts[turn:]), range(8)))
    for turn, probabilities in enumerate(found):
        np.testing.assert_allclose(probabilities, expected[turn:], atol=1e-5)


@both
@pytest.mark.skipif(not hasattr(os, "fork"), reason="this system cannot fork")
@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_a_child_forked_after_threaded_work_can_score_and_explain(large_job):
    model, texts, expected = large_job

    def work():
        np.testing.assert_allclose(model.predict_proba(texts), expected, atol=1e-5)
        assert model.explain(" ".join(texts[:10])).convergence_error < 0.05

    work()
    child = multiprocessing.get_context("fork").Process(target=work, daemon=True)
    child.start()
    child.join(60)
    child.kill()  # if it hangs
    assert child.exitcode == 0
