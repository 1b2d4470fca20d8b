"""The network from word vectors to M on a CPU, one text at a time, so that it stays in the cache.

This file lays out the weights and shares texts between threads. `forward` and `backward` compute.
"""

from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from sentilab.plugin import Batch
from sentilab.plugin.kernels import buffer, cores, pad_to_lanes, parallel_map
from sentilab_sakcnn import backward, forward
from sentilab_sakcnn.forward import Layout, Tape, Weights
from sentilab_sakcnn.sentences import Sentences


class Layers(NamedTuple):
    """The network's layers that the kernels stand in for."""

    positions: Tensor
    convolutions: nn.ModuleList
    gru: nn.GRU
    w2: nn.Linear
    w1: nn.Linear


def pool(
    layers: Layers, table: Tensor, batch: Batch, dilations: tuple[int, int], residual: bool
) -> Tensor:
    """M: [texts, rows, 2 * units], from the vectors of the batch's distinct words."""
    sentences = Sentences(batch, len(layers.positions)).offsets
    first_sentences = np.searchsorted(sentences, batch.text_offsets)
    layout = Layout(batch.distinct[1], sentences, first_sentences, dilations, float(residual))
    pooled = _Pool.apply(layout, torch.is_grad_enabled(), pad_to_lanes(table, 1), *_weights(layers))
    rows, units = layers.w1.out_features, layers.gru.hidden_size
    return pooled[:, :, :rows, :units].transpose(1, 2).flatten(2)


def _weights(layers: Layers) -> list[Tensor]:
    """The fields of `Weights`. Padding adds units that stay at zero and so change nothing."""
    units = layers.gru.hidden_size

    def both_directions(name: str) -> Tensor:
        both = torch.stack([getattr(layers.gru, f"{name}_l0{end}") for end in ("", "_reverse")])
        gates = both.view(2, 3, units, -1).permute(0, 3, 1, 2)  # [2, inputs, 3, units]
        return pad_to_lanes(gates, *((1, 3) if name.startswith("weight") else (3,))).flatten(2)

    def both_convolutions(name: str) -> Tensor:
        return torch.stack([layer.get_parameter(name) for layer in layers.convolutions])

    return [
        pad_to_lanes(layers.positions, 1),
        pad_to_lanes(both_convolutions("weight").permute(0, 3, 2, 1), 2, 3),
        pad_to_lanes(both_convolutions("bias")[:, None], 2),
        *map(both_directions, ("weight_ih", "bias_ih", "weight_hh", "bias_hh")),
        pad_to_lanes(layers.w2.weight.T.unflatten(0, (2, units)), 1, 2),
        pad_to_lanes(layers.w1.weight.T, 0, 1),
    ]


def _tape(weights: Weights, tokens: int) -> Tape:
    dimensions, units = weights.positions.shape[1], weights.recurrent.shape[1]
    return Tape(
        layers=buffer(3, tokens, dimensions),
        gates=buffer(2, tokens, 3 * units),
        recalled=buffer(2, tokens, units),
        states=buffer(2, tokens, units),
        keys=buffer(tokens, weights.w1.shape[0]),
        attention=buffer(tokens, weights.w1.shape[1]),
    )


class _Pool(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, layout: Layout, keep: bool, table: Tensor, *rest: Tensor) -> Tensor:
        vectors, weights = table.detach().numpy(), Weights(*(w.detach().numpy() for w in rest))
        offsets = layout.sentences[layout.first_sentences]
        pooled = torch.zeros(len(offsets) - 1, 2, weights.w1.shape[1], weights.recurrent.shape[1])

        def read(texts: tuple[int, int]) -> Tape:
            lengths = np.diff(offsets[texts[0] : texts[1] + 1])
            tape = _tape(weights, lengths.sum() if keep else lengths.max())
            forward.read_texts(layout, *texts, vectors, weights, tape, keep, pooled.numpy())
            return tape

        # Even shares of the tokens, cut at the nearest text.
        middles = (offsets[:-1] + offsets[1:]) / 2
        cuts = np.searchsorted(middles, np.linspace(0, offsets[-1], cores() + 1))
        shares = list(pairwise(np.unique(cuts).tolist()))
        context.kept = layout, offsets, table.shape, weights, shares, parallel_map(read, shares)
        return pooled  # [texts, 2, rows, units]

    @staticmethod
    def backward(context: Any, d_pooled: Tensor) -> tuple[Tensor | None, ...]:
        layout, offsets, table_shape, weights, shares, tapes = context.kept
        transposed = Weights(*(torch.from_numpy(w).mT.contiguous().numpy() for w in weights))
        incoming = d_pooled.contiguous().numpy(), d_pooled.mT.contiguous().numpy()

        def differentiate(share: int) -> list[Tensor]:
            first, last = shares[share]
            gradients = [torch.zeros(shape) for shape in (table_shape, *(w.shape for w in weights))]
            d_table, *d_weights = (gradient.numpy() for gradient in gradients)
            d_tape = _tape(weights, np.diff(offsets[first : last + 1]).max())
            backward.add_gradients(
                layout, first, last, transposed, tapes[share], *incoming,
                d_tape, d_table, Weights(*d_weights),
            )  # fmt: skip
            return gradients

        by_share = parallel_map(differentiate, range(len(shares)))
        return None, None, *(sum(parts[1:], parts[0]) for parts in zip(*by_share, strict=True))
