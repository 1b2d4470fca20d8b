"""Each fast path equals its network's plain definition, in outputs and in gradients."""

import numpy as np
import torch
from hypothesis import given
from hypothesis import strategies as st

from sentilab.plugin import Batch, Network, offsets_of
from sentilab_sakcnn.network import SAKCNN, SAKCNNConfig
from sentilab_textcnn.network import TextCNN, TextCNNConfig

WORDS = 30
lengths = st.lists(st.integers(1, 40), min_size=1, max_size=6)
sizes = st.sampled_from([4, 16, 20, 48])
seeds = st.integers(0, 1000)


def random_batch(lengths, seed):
    random = np.random.default_rng(seed)
    offsets = offsets_of(lengths)
    opens = random.random(offsets[-1]) < 0.15
    opens[offsets[:-1]] = True
    return Batch(random.integers(0, WORDS, offsets[-1], np.int32), opens, offsets)


def assert_paths_agree(network, batch):
    assert network.goes_fast(batch)
    probe = torch.randn(len(batch), 3)
    trained = [parameter for parameter in network.parameters() if parameter.requires_grad]
    fast, plain = network(batch), Network.forward(network, batch)
    torch.testing.assert_close(fast, plain, atol=2e-5, rtol=1e-4)
    gradients = [torch.autograd.grad(logits, trained, probe) for logits in (fast, plain)]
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
