"""Convolution, ReLU and the maximum over time on a CPU, with no feature map ever stored.

A convolution over word vectors is a sum of one projection for each offset in the window, so each
distinct word is projected once, and a window costs a few additions. Only a filter's winning
window has a gradient, so the backward pass does not grow with the length of a text.
"""

from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from sentilab.plugin.kernels import (
    LANES,
    add_product,
    buffer,
    fill,
    if_greater,
    kernel,
    load,
    maximum,
    pad_to_lanes,
    parallel_map,
    store,
)
from sentilab_textcnn.windows import Windows


def maxima(pairs: list[tuple[Tensor, nn.Conv1d]], windows: Windows) -> Tensor:
    """[texts, convolutions * filters], from the vectors of the batch's distinct words."""
    # Row 0 of a table stands for the gaps.
    tables = {
        id(rows): functional.pad(rows, (0, -rows.shape[1] % LANES, 1, 0)) for rows, _ in pairs
    }
    weights = [pad_to_lanes(conv.weight.transpose(1, 2), 0, 2) for _, conv in pairs]
    peaks = _Peaks.apply(windows, *(tables[id(rows)] for rows, _ in pairs), *weights)
    biases = torch.stack([conv.bias for _, conv in pairs if conv.bias is not None])
    return (peaks.transpose(0, 1)[..., : biases.shape[1]] + biases).relu().flatten(1)


class _Peaks(torch.autograd.Function):
    """Tables [words, dimensions], then weights [filters, width, dimensions], one a convolution."""

    @staticmethod
    def forward(context: Any, windows: Windows, *inputs: Tensor) -> Tensor:
        arrays = [tensor.detach().numpy() for tensor in inputs]
        tables, weights = arrays[: len(arrays) // 2], arrays[len(arrays) // 2 :]
        starts, lengths = windows.starts, windows.batch.lengths
        words = _space_out(windows.batch.distinct[1], starts, lengths, windows.size)
        peaks, winners = (buffer(len(weights), len(starts), len(weights[0])) for _ in range(2))

        def convolve(i: int) -> None:
            _, width, dimensions = weights[i].shape
            blocks = buffer(len(weights[i]) // LANES, dimensions, width, LANES)
            blocks[:] = weights[i].reshape(-1, LANES, width, dimensions).transpose(0, 3, 2, 1)
            _find_peaks(
                tables[i], blocks.reshape(len(blocks), dimensions, -1), (0,) * width,
                words, starts, lengths, buffer(len(tables[i]), width * LANES), peaks[i], winners[i],
            )  # fmt: skip

        parallel_map(convolve, sorted(range(len(weights)), key=lambda i: -weights[i].shape[1]))
        context.kept = tables, weights, words, starts, winners
        return torch.from_numpy(peaks)  # [convolutions, texts, filters]

    @staticmethod
    def backward(context: Any, d_peaks: Tensor) -> tuple[Tensor | None, ...]:
        tables, weights, words, starts, winners = context.kept
        incoming = d_peaks.contiguous().numpy()

        def differentiate(i: int) -> tuple[Tensor | None, Tensor]:
            is_trained = context.needs_input_grad[1 + i]
            d_table = torch.zeros(len(tables[i]) * is_trained, tables[i].shape[1])
            d_weight = torch.zeros(weights[i].shape)
            _add_gradients(
                tables[i], weights[i], words, starts, winners[i], incoming[i],
                d_table.numpy(), d_weight.numpy(),
            )  # fmt: skip
            return d_table if is_trained else None, d_weight

        d_tables, d_weights = zip(*parallel_map(differentiate, range(len(weights))), strict=True)
        return None, *d_tables, *d_weights


@kernel
def _space_out(words: np.ndarray, starts: np.ndarray, lengths: np.ndarray, size: int) -> np.ndarray:
    """The row in the tables for each position, gaps included."""
    spaced, done = np.zeros(size, np.uint32), 0
    for text in range(len(starts)):
        source, target = words[done:], spaced[starts[text] :]
        for token in range(lengths[text]):
            target[token] = source[token] + 1
        done += lengths[text]
    return spaced


@kernel
def _find_peaks(
    table: np.ndarray,  # [words, dimensions]
    blocks: np.ndarray,  # [filters / LANES, dimensions, width * LANES]
    window: tuple[int, ...],  # its length is the width, which a tuple fixes at compile time
    words: np.ndarray,
    starts: np.ndarray,
    lengths: np.ndarray,
    projected: np.ndarray,  # [words, width * LANES], one block's worth, to stay in the cache
    peaks: np.ndarray,  # [texts, filters]
    winners: np.ndarray,  # [texts, filters], which of the text's windows won
) -> None:
    width = len(window)
    for block in range(len(blocks)):
        projected.fill(0)
        add_product(projected, table, blocks[block])
        for text in range(len(starts)):
            own = words[starts[text] - width + 1 :]
            peak, winner, number = fill(-np.inf), fill(0.0), fill(0.0)
            for first in range(lengths[text] + width - 1):
                total = load(projected, own[first], 0)
                for offset in range(1, width):
                    total = total + load(projected, own[np.uintp(first + offset)], offset * LANES)
                winner = if_greater(total, peak, number, winner)
                peak, number = maximum(peak, total), number + 1
            store(peaks, text, block * LANES, peak)
            store(winners, text, block * LANES, winner)


@kernel
def _add_gradients(
    table: np.ndarray,
    weight: np.ndarray,  # [filters, width, dimensions]
    words: np.ndarray,
    starts: np.ndarray,
    winners: np.ndarray,
    d_peaks: np.ndarray,
    d_table: np.ndarray,  # no rows if the table is frozen
    d_weight: np.ndarray,
) -> None:
    filters, width, dimensions = weight.shape
    for f in range(filters):
        taps, d_taps = weight[f], d_weight[f]
        for text in range(len(starts)):
            d_peak = d_peaks[text, f]
            if d_peak == 0:
                continue
            first = starts[text] - width + 1 + int(winners[text, f])
            for offset in range(width):
                word = words[first + offset]
                for j in range(0, dimensions, LANES):
                    store(
                        d_taps, offset, j, load(d_taps, offset, j) + d_peak * load(table, word, j)
                    )
                    if len(d_table):
                        store(
                            d_table,
                            word,
                            j,
                            load(d_table, word, j) + d_peak * load(taps, offset, j),
                        )
