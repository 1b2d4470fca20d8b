"""Each fast path equals its network's plain definition, in outputs and in gradients."""

import copy
import multiprocessing
import os
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from torch import nn

import sentilab
from sentilab.nn.network import FAST_FROM
from sentilab.plugin import Network, logits_of
from sentilab_ensemble.network import Ensemble
from sentilab_sakcnn.network import SAKCNN, SAKCNNConfig
from sentilab_textcnn.network import TextCNN, TextCNNConfig
from trained import Votes, both, quick, random_batch, sample, trained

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


BUILT_IN = [
    "textcnn", "sakcnn", "nbsvm", "ensemble", "bilstm", "bilstm-cnn", "bigru-attention",
    "bilstm-attention", "asc", "db-lstm",
]  # fmt: skip
LARGE = random_batch([20] * (FAST_FROM // 20), 0)


def sakcnn(kind=SAKCNN):
    torch.manual_seed(0)
    return kind(SAKCNNConfig(dropout=0, units=4), torch.randn(WORDS, 4), 3).eval()


def assert_follows_its_definition(network):
    assert not network.goes_fast(LARGE)
    expected = network.classify(network.embed(LARGE.ids), LARGE).detach()
    np.testing.assert_allclose(logits_of(network, LARGE), expected, atol=1e-5)


@pytest.mark.parametrize("name", BUILT_IN)
def test_every_built_in_goes_fast_until_it_is_changed(name, tmp_path):
    model = quick(name, epochs=1)
    loaded = sentilab.load(model.save(tmp_path / name)).network
    for network in model.network, pickle.loads(pickle.dumps(loaded)), copy.deepcopy(loaded):
        assert network.goes_fast(LARGE)

    class Halved(type(loaded)):
        def embed(self, ids):
            return super().embed(ids) / 2

    loaded.__class__ = Halved
    assert_follows_its_definition(loaded)


class Uniform(SAKCNN):
    def attend(self, states, batch):
        return torch.ones_like(super().attend(states, batch))


class UniformWithAClaim(Uniform):
    has_fast_path = True  # but it brings no `forward`


class Biased(SAKCNN):
    def __init__(self, *arguments):
        super().__init__(*arguments)
        self.w2 = nn.Linear(self.w2.in_features, self.w2.out_features)


class Doubled(nn.Linear):
    def forward(self, x):
        return 2 * super().forward(x)


@pytest.mark.parametrize("kind", [Uniform, UniformWithAClaim, Biased])
def test_a_subclass_inherits_no_fast_path(kind):
    assert_follows_its_definition(sakcnn(kind))
    assert not sakcnn(kind).train().goes_fast(random_batch([3], 0))


CHANGES = {
    "class's method": lambda n, patch: patch(SAKCNN, "attend", lambda _, h, batch: h[:, :4]),
    "instance's method": lambda n, patch: patch(n, "attend", lambda h, batch: h[:, :4]),
    "layer's method": lambda n, patch: patch(n.w2, "forward", lambda h: h.repeat(1, 4)),
    "layer's class": lambda n, patch: patch(n, "w2", Doubled(8, 32, bias=False)),
    "deeper layer": lambda n, patch: patch(n, "gru", nn.GRU(4, 4, 2, bidirectional=True)),
    "new weight": lambda n, patch: patch(n.w2, "bias", nn.Parameter(torch.ones(32))),
    "hook": lambda n, _: n.w1.register_forward_hook(lambda layer, x, out: 50 * out),
    "pre-hook": lambda n, _: n.w1.register_forward_pre_hook(lambda layer, x: 50 * x[0]),
}


@pytest.mark.parametrize("change", CHANGES.values(), ids=CHANGES)
def test_a_patched_network_leaves_the_fast_path_and_so_does_its_ensemble(change, monkeypatch):
    network = sakcnn()
    ensemble = Ensemble([sakcnn(), network]).eval()
    assert ensemble.goes_fast(LARGE)
    change(network, monkeypatch.setattr)
    assert_follows_its_definition(network)
    assert_follows_its_definition(ensemble)


def test_an_ensemble_follows_a_member_that_is_a_subclass():
    assert_follows_its_definition(Ensemble([sakcnn(), sakcnn(Uniform)]).eval())


def test_the_fast_path_returns_when_a_global_hook_goes():
    network = sakcnn()
    with nn.modules.module.register_module_forward_hook(lambda layer, x, out: None):
        assert not network.goes_fast(LARGE)
    assert network.goes_fast(LARGE)


@pytest.mark.parametrize("base", [Votes, SAKCNN])
def test_a_plugins_own_fast_path_is_taken(base):
    class Own(base):
        has_fast_path = True

        def forward(self, batch):
            self.went_fast = self.goes_fast(batch)
            return Network.forward(self, batch)

    network = sakcnn(Own) if base is SAKCNN else Own(torch.randn(WORDS, 2)).eval()
    for _ in range(2):
        logits_of(network, LARGE)
        assert network.went_fast


@pytest.fixture
def large_job(architecture, monkeypatch):
    """A model, enough texts for the compiled scanner and the kernels, and their probabilities."""
    monkeypatch.setenv("CPU_CORES", "3")
    model, texts = trained(architecture), sample().texts * 3
    assert model.network.goes_fast(model.tokenizer.encode(texts))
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
