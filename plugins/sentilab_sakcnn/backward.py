"""The fast path's backward kernels: those of `forward`, in reverse.

`d_x` is the gradient of x. `wt` holds the weights with their last two axes swapped. The tape of
gradients holds one text, from row 0.
"""

import numpy as np

from sentilab.plugin.kernels import (
    LANES,
    add_product,
    add_rows,
    fill,
    gru_gradients,
    if_greater,
    kernel,
    load,
    store,
)
from sentilab_sakcnn.forward import Layout, Tape, Weights, shifted


@kernel
def add_gradients(
    layout: Layout,
    first: int,
    last: int,
    wt: Weights,
    tape: Tape,
    d_pooled: np.ndarray,  # [texts, direction, rows, units]
    d_pooled_t: np.ndarray,  # [texts, direction, units, rows]
    d_tape: Tape,
    d_table: np.ndarray,
    d_w: Weights,
) -> None:
    origin = layout.sentences[layout.first_sentences[first]]
    for text in range(first, last):
        bounds = layout.sentences[
            layout.first_sentences[text] : layout.first_sentences[text + 1] + 1
        ]
        start, end = bounds[0] - origin, bounds[-1] - origin
        _attend(wt, tape, start, end, d_pooled[text], d_pooled_t[text], d_tape, d_w)
        for sentence in range(len(bounds) - 1):
            words = layout.words[bounds[sentence] : bounds[sentence + 1]]
            span = slice(bounds[sentence] - origin, bounds[sentence + 1] - origin)
            within, length = bounds[sentence] - bounds[0], len(words)
            d_x, d_found = d_tape.layers[0, :length], d_tape.layers[1, :length]
            d_x.fill(0)
            for direction in range(2):
                d_inputs, d_recurrent = d_tape.gates[0, :length], d_tape.gates[1, :length]
                states = tape.states[direction, span]
                d_states = d_tape.states[direction, within : within + length]
                _recur(
                    direction, wt.recurrent[direction], tape.gates[direction, span],
                    tape.recalled[direction, span], states, d_states, d_inputs, d_recurrent,
                )  # fmt: skip
                here, before = shifted(length, 1 if direction else -1)
                add_product(d_w.recurrent[direction], states[before].T, d_recurrent[here])
                add_rows(d_w.recurrent_bias[direction], d_recurrent)
                add_product(d_w.inputs[direction], tape.layers[2, span].T, d_inputs)
                add_rows(d_w.input_bias[direction], d_inputs)
                add_product(d_x, d_inputs, wt.inputs[direction])
            for layer in (1, 0):
                x = tape.layers[layer, span]
                _activate(x, tape.layers[layer + 1, span], layout.residual, d_x, d_found)
                add_rows(d_w.tap_bias[layer], d_found)
                for tap in range(3):
                    here, there = shifted(length, (tap - 1) * layout.dilations[layer])
                    add_product(d_w.taps[layer, tap], x[there].T, d_found[here])
                    add_product(d_x[there], d_found[here], wt.taps[layer, tap])
            _embed(words, d_x, d_table, d_w.positions)


@kernel
def _embed(
    words: np.ndarray, d_x: np.ndarray, d_table: np.ndarray, d_positions: np.ndarray
) -> None:
    for t in range(len(words)):
        for j in range(0, d_x.shape[1], LANES):
            store(d_table, words[t], j, load(d_table, words[t], j) + load(d_x, t, j))
            store(d_positions, t, j, load(d_positions, t, j) + load(d_x, t, j))


@kernel
def _activate(
    x: np.ndarray, out: np.ndarray, residual: float, d_x: np.ndarray, d_found: np.ndarray
) -> None:
    """Split the output's gradient, in `d_x`, between the convolution and the residual path."""
    for t in range(len(x)):
        for j in range(0, x.shape[1], LANES):
            d_out = load(d_x, t, j)
            store(d_found, t, j, if_greater(load(out, t, j), residual * load(x, t, j), d_out, 0.0))
            store(d_x, t, j, residual * d_out)


@kernel
def _recur(
    direction: int,
    weight_t: np.ndarray,  # [3 * units, units]
    gates: np.ndarray,
    recalled: np.ndarray,
    states: np.ndarray,
    d_states: np.ndarray,
    d_inputs: np.ndarray,  # [tokens, 3 * units], for the input's part of the gates
    d_recurrent: np.ndarray,  # [tokens, 3 * units], for the last state's part
) -> None:
    length, units = states.shape
    for step in range(length - 1, -1, -1):
        t, before = (length - 1 - step, length - step) if direction else (step, step - 1)
        for j in range(0, units, LANES):
            reset, update = load(gates, t, j), load(gates, t, units + j)
            candidate, d_state = load(gates, t, 2 * units + j), load(d_states, t, j)
            previous = load(states, before, j) if step else fill(0.0)
            d_reset, d_update, d_candidate = gru_gradients(
                d_state, reset, update, candidate, load(recalled, t, j), previous
            )
            for d_gates in (d_inputs, d_recurrent):
                store(d_gates, t, j, d_reset)
                store(d_gates, t, units + j, d_update)
            store(d_inputs, t, 2 * units + j, d_candidate)
            store(d_recurrent, t, 2 * units + j, d_candidate * reset)
        if not step:
            break
        d_now = d_recurrent[t]
        for j in range(0, units, LANES):
            # One sum for each gate, which the processor runs side by side.
            by_reset, by_candidate = load(d_states, before, j), fill(0.0)
            by_update = load(d_states, t, j) * load(gates, t, units + j)
            for k in range(units):
                u, c = np.uintp(units + k), np.uintp(2 * units + k)
                by_reset = by_reset + d_now[k] * load(weight_t, k, j)
                by_update = by_update + d_now[u] * load(weight_t, u, j)
                by_candidate = by_candidate + d_now[c] * load(weight_t, c, j)
            store(d_states, before, j, by_reset + by_update + by_candidate)


@kernel
def _attend(
    wt: Weights,
    tape: Tape,
    start: int,
    end: int,
    d_pooled: np.ndarray,
    d_pooled_t: np.ndarray,
    d_tape: Tape,
    d_w: Weights,
) -> None:
    length = end - start
    keys, attention = tape.keys[start:end], tape.attention[start:end]
    d_keys, d_scores = d_tape.keys[:length], d_tape.attention[:length]
    d_scores.fill(0)
    for direction in range(2):
        add_product(d_scores, tape.states[direction, start:end], d_pooled_t[direction])
    for j in range(0, attention.shape[1], LANES):  # through the softmax
        mean = fill(0.0)
        for t in range(length):
            mean = mean + load(attention, t, j) * load(d_scores, t, j)
        for t in range(length):
            store(d_scores, t, j, load(attention, t, j) * (load(d_scores, t, j) - mean))
    add_product(d_w.w1, keys.T, d_scores)
    d_keys.fill(0)
    add_product(d_keys, d_scores, wt.w1)
    for t in range(length):  # through the tanh
        for j in range(0, keys.shape[1], LANES):
            store(d_keys, t, j, load(d_keys, t, j) * (1 - load(keys, t, j) * load(keys, t, j)))
    for direction in range(2):
        add_product(d_w.w2[direction], tape.states[direction, start:end].T, d_keys)
        d_states = d_tape.states[direction, :length]
        d_states.fill(0)
        add_product(d_states, attention, d_pooled[direction])
        add_product(d_states, d_keys, wt.w2[direction])
