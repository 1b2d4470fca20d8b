"""A convolution and the maximum over time, one text at a time, with no feature map kept.

Only a filter's winning window has a gradient, so the backward pass does not grow with a text.
"""

from typing import Any

import numpy as np
import torch
from torch import Tensor

from sentilab.plugin.kernels import (
    LANES,
    add_product,
    buffer,
    cores,
    fill,
    if_greater,
    kernel,
    load,
    maximum,
    pad_to_lanes,
    parallel_map,
    store,
)


def peaks(x: Tensor, weight: Tensor, offsets: np.ndarray) -> Tensor:
    """[tokens, size] and [filters, width, size] -> [texts, filters]."""
    return _Peaks.apply(pad_to_lanes(x, 1), pad_to_lanes(weight, 0, 2), offsets)[:, : len(weight)]


class _Peaks(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, x: Tensor, weight: Tensor, offsets: np.ndarray) -> Tensor:
        vectors, taps = x.detach().numpy(), weight.detach().permute(1, 2, 0).contiguous().numpy()
        found, winners = (buffer(len(offsets) - 1, len(weight)) for _ in range(2))

        def convolve(texts: np.ndarray) -> None:
            scratch = buffer(np.diff(offsets).max(), len(weight))
            _find_peaks(vectors, taps, offsets, texts, scratch, found, winners)

        parallel_map(convolve, np.array_split(np.arange(len(found)), cores()))
        context.kept = vectors, weight.detach().numpy(), offsets, winners
        return torch.from_numpy(found)

    @staticmethod
    def backward(context: Any, d_peaks: Tensor) -> tuple[Tensor, Tensor, None]:
        x, weight, offsets, winners = context.kept
        d_x, d_weight = torch.zeros(x.shape), torch.zeros(weight.shape)
        incoming = d_peaks.contiguous().numpy()
        _add_gradients(x, weight, offsets, winners, incoming, d_x.numpy(), d_weight.numpy())
        return d_x, d_weight, None


@kernel
def _find_peaks(
    x: np.ndarray,
    taps: np.ndarray,  # [width, size, filters]
    offsets: np.ndarray,
    texts: np.ndarray,
    scratch: np.ndarray,
    found: np.ndarray,  # [texts, filters]
    winners: np.ndarray,  # [texts, filters], where in the text the winning window starts
) -> None:
    for text in texts:
        own = x[offsets[text] : offsets[text + 1]]
        scratch[: len(own)].fill(0)
        for tap in range(min(len(taps), len(own))):
            add_product(scratch[: len(own) - tap], own[tap:], taps[tap])
        for j in range(0, scratch.shape[1], LANES):
            peak, winner = fill(-np.inf), fill(0.0)
            for t in range(len(own)):
                winner = if_greater(load(scratch, t, j), peak, t, winner)
                peak = maximum(peak, load(scratch, t, j))
            store(found, text, j, peak)
            store(winners, text, j, winner)


@kernel
def _add_gradients(
    x: np.ndarray,
    weight: np.ndarray,  # [filters, width, size]
    offsets: np.ndarray,
    winners: np.ndarray,
    d_peaks: np.ndarray,
    d_x: np.ndarray,
    d_weight: np.ndarray,
) -> None:
    filters, width, size = weight.shape
    taps, d_taps = weight.reshape(-1, size), d_weight.reshape(-1, size)
    for text in range(len(winners)):
        for f in range(filters):
            first, d_peak = offsets[text] + int(winners[text, f]), d_peaks[text, f]
            for t in range(first, min(first + width, offsets[text + 1])):
                tap = f * width + t - first
                for j in range(0, size, LANES):
                    store(d_taps, tap, j, load(d_taps, tap, j) + d_peak * load(x, t, j))
                    store(d_x, t, j, load(d_x, t, j) + d_peak * load(taps, tap, j))
