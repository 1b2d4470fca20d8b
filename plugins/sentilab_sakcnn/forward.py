"""The fast path's forward kernels. Every size is padded to a multiple of LANES."""

from typing import NamedTuple

import numpy as np

from sentilab.plugin.kernels import (
    LANES,
    add_product,
    exp,
    fill,
    fill_rows,
    gru_step,
    kernel,
    load,
    maximum,
    sigmoid,
    store,
    tanh,
)


class Layout(NamedTuple):
    words: np.ndarray  # [tokens] rows of the table
    sentences: np.ndarray  # [sentences + 1] token offsets
    first_sentences: np.ndarray  # [texts + 1] sentence offsets
    dilations: tuple[int, int]
    residual: float  # 1 or 0


class Weights(NamedTuple):
    """Inputs run down a matrix. A GRU's gates lie side by side: reset, update, candidate."""

    positions: np.ndarray  # [positions, dimensions]
    taps: np.ndarray  # [layer, 3, dimensions, dimensions]
    tap_bias: np.ndarray  # [layer, 1, dimensions]
    inputs: np.ndarray  # [direction, dimensions, 3 * units]
    input_bias: np.ndarray  # [direction, 1, 3 * units]
    recurrent: np.ndarray  # [direction, units, 3 * units]
    recurrent_bias: np.ndarray  # [direction, 1, 3 * units]
    w2: np.ndarray  # [direction, units, attention units]
    w1: np.ndarray  # [attention units, rows]


class Tape(NamedTuple):
    """What is computed for each token, which the backward pass reads again."""

    layers: np.ndarray  # [3, tokens, dimensions]: before, between and after the convolutions
    gates: np.ndarray  # [direction, tokens, 3 * units]
    recalled: np.ndarray  # [direction, tokens, units]: the last state's part in the candidate
    states: np.ndarray  # [direction, tokens, units]
    keys: np.ndarray  # [tokens, attention units]
    attention: np.ndarray  # [tokens, rows]


@kernel
def read_texts(
    layout: Layout,
    first: int,
    last: int,
    table: np.ndarray,
    w: Weights,
    tape: Tape,
    keep: bool,
    pooled: np.ndarray,
) -> None:
    """Fill `pooled` for these texts. Unless the tape is to be kept, each text overwrites it."""
    origin = layout.sentences[layout.first_sentences[first]]
    for text in range(first, last):
        bounds = layout.sentences[
            layout.first_sentences[text] : layout.first_sentences[text + 1] + 1
        ]
        origin = origin if keep else bounds[0]
        for sentence in range(len(bounds) - 1):
            words = layout.words[bounds[sentence] : bounds[sentence + 1]]
            start, end = bounds[sentence] - origin, bounds[sentence + 1] - origin
            _embed(words, table, w.positions, tape.layers[0, start:end])
            for layer in range(2):
                x, out = tape.layers[layer, start:end], tape.layers[layer + 1, start:end]
                taps, bias, dilation = w.taps[layer], w.tap_bias[layer], layout.dilations[layer]
                _convolve(x, taps, bias, dilation, layout.residual, out)
            for direction in range(2):
                gates = tape.gates[direction, start:end]
                fill_rows(gates, w.input_bias[direction])
                add_product(gates, tape.layers[2, start:end], w.inputs[direction])
                _recur(
                    direction, w.recurrent[direction], w.recurrent_bias[direction], gates,
                    tape.recalled[direction, start:end], tape.states[direction, start:end],
                )  # fmt: skip
        _attend(w, tape, bounds[0] - origin, bounds[-1] - origin, pooled[text])


@kernel
def shifted(length: int, shift: int) -> tuple[slice, slice]:
    """The tokens that have a neighbour at this distance, and those neighbours."""
    here, there, count = max(-shift, 0), max(shift, 0), max(length - abs(shift), 0)
    return slice(here, here + count), slice(there, there + count)


@kernel
def _embed(words: np.ndarray, table: np.ndarray, positions: np.ndarray, out: np.ndarray) -> None:
    for t in range(len(words)):
        for j in range(0, out.shape[1], LANES):
            store(out, t, j, load(table, words[t], j) + load(positions, t, j))


@kernel
def _convolve(
    x: np.ndarray,
    taps: np.ndarray,
    bias: np.ndarray,
    dilation: int,
    residual: float,
    out: np.ndarray,
) -> None:
    fill_rows(out, bias)
    for tap in range(3):
        here, there = shifted(len(x), (tap - 1) * dilation)
        add_product(out[here], x[there], taps[tap])
    for t in range(len(x)):
        for j in range(0, out.shape[1], LANES):
            store(out, t, j, maximum(0.0, load(out, t, j)) + residual * load(x, t, j))


@kernel
def _recur(
    direction: int,
    weight: np.ndarray,
    bias: np.ndarray,
    gates: np.ndarray,
    recalled: np.ndarray,
    states: np.ndarray,
) -> None:
    """One direction of the GRU. `gates` comes in as the input's part and leaves activated."""
    length, units = states.shape
    for step in range(length):
        t, before = (length - 1 - step, length - step) if direction else (step, step - 1)
        for j in range(0, units, LANES):
            reset = load(bias, 0, j) + load(gates, t, j)
            update = load(bias, 0, units + j) + load(gates, t, units + j)
            memory, previous = load(bias, 0, 2 * units + j), fill(0.0)
            if step:
                previous = load(states, before, j)
                for k in range(units):
                    state = states[np.uintp(before), np.uintp(k)]
                    reset = reset + state * load(weight, k, j)
                    update = update + state * load(weight, k, units + j)
                    memory = memory + state * load(weight, k, 2 * units + j)
            reset, update = sigmoid(reset), sigmoid(update)
            from_input = load(gates, t, 2 * units + j)
            candidate, new_state = gru_step(reset, update, from_input, memory, previous)
            store(gates, t, j, reset)
            store(gates, t, units + j, update)
            store(gates, t, 2 * units + j, candidate)
            store(recalled, t, j, memory)
            store(states, t, j, new_state)


@kernel
def _attend(w: Weights, tape: Tape, start: int, end: int, pooled: np.ndarray) -> None:
    keys, attention = tape.keys[start:end], tape.attention[start:end]
    keys.fill(0)
    for direction in range(2):
        add_product(keys, tape.states[direction, start:end], w.w2[direction])
    for t in range(len(keys)):
        for j in range(0, keys.shape[1], LANES):
            store(keys, t, j, tanh(load(keys, t, j)))
    attention.fill(0)
    add_product(attention, keys, w.w1)
    for j in range(0, attention.shape[1], LANES):  # a softmax down each column
        highest, total = load(attention, 0, j), fill(0.0)
        for t in range(len(keys)):
            highest = maximum(highest, load(attention, t, j))
        for t in range(len(keys)):
            store(attention, t, j, exp(load(attention, t, j) - highest))
            total = total + load(attention, t, j)
        for t in range(len(keys)):
            store(attention, t, j, load(attention, t, j) / total)
    for direction in range(2):
        add_product(pooled[direction], attention.T, tape.states[direction, start:end])
