"""The kernels of one direction of a recurrent layer. `d_x` is the gradient of x.

The tape has a row for each token, in the order of reading, after a row of zeros for each text.
A row is six blocks of `units` for an LSTM, and five for a GRU:

    state, cell,                                   input, forget, candidate, output
    state, the last state's part in the candidate, reset, update, candidate
"""

from typing import Any, NamedTuple

import numpy as np

from sentilab.plugin.kernels import (
    LANES,
    add_product,
    add_rows,
    fill_rows,
    gru_gradients,
    gru_step,
    if_greater,
    kernel,
    load,
    maximum,
    sigmoid,
    store,
    tanh,
)


class Path(NamedTuple):
    starts: np.ndarray  # [1 + steps + 1] where the zeros, then each step, start on the tape
    tokens: np.ndarray  # [tokens] in the order of reading
    rows: np.ndarray  # [tokens] the row of `inputs` for each of them


class Weights(NamedTuple):
    """Gates lie side by side, in torch's order."""

    inputs: np.ndarray  # [rows, gates * units], the input's part in the gates
    recurrent: np.ndarray  # [units, gates * units]
    bias: np.ndarray  # [1, gates * units]


@kernel
def read(path: Path, w: Weights, tape: np.ndarray, scratch: np.ndarray, out: np.ndarray) -> None:
    units, texts = len(w.recurrent), path.starts[1]
    tape[:texts].fill(0)
    for step in range(1, len(path.starts) - 1):
        start, end = path.starts[step], path.starts[step + 1]
        now, before = tape[start:end], tape[path.starts[step - 1] : start]
        recalled = scratch[: len(now)]  # the last state's part in the gates
        fill_rows(recalled, w.bias)
        add_product(recalled, before, w.recurrent)  # reads only the first block, the state
        if recalled.shape[1] == 4 * units:
            _lstm(w.inputs, path.rows[start - texts :], recalled, before, now, units)
        else:
            _gru(w.inputs, path.rows[start - texts :], recalled, before, now, units)
        for i in range(len(now)):
            for j in range(0, units, LANES):
                store(out, path.tokens[start - texts + i], j, load(now, i, j))


@kernel
def differentiate(
    path: Path,
    recurrent_t: np.ndarray,  # [gates * units, units]
    tape: np.ndarray,
    d_out: np.ndarray,
    carried: np.ndarray,  # [2, texts, units], for the gradients of the state and of the cell
    scratch: np.ndarray,
    d_w: Weights,
) -> None:
    units, texts = recurrent_t.shape[1], path.starts[1]
    carried.fill(0)
    for gradient in d_w:
        gradient.fill(0)
    d_state, d_cell = carried[0], carried[1]
    for step in range(len(path.starts) - 2, 0, -1):
        start, end = path.starts[step], path.starts[step + 1]
        now, before = tape[start:end], tape[path.starts[step - 1] : start]
        rows, d_recalled = path.rows[start - texts :], scratch[: len(now)]
        for i in range(len(now)):
            for j in range(0, units, LANES):
                from_above = load(d_out, path.tokens[start - texts + i], j)
                store(d_state, i, j, _flushed(load(d_state, i, j) + from_above))
        if d_recalled.shape[1] == 4 * units:
            _d_lstm(d_w.inputs, rows, d_recalled, before, now, d_state, d_cell)
        else:
            _d_gru(d_w.inputs, rows, d_recalled, before, now, d_state)
        add_product(d_state[: len(now)], d_recalled, recurrent_t)
        add_product(d_w.recurrent, before.T, d_recalled)
        add_rows(d_w.bias, d_recalled)


@kernel
def _lstm(
    inputs: np.ndarray,
    rows: np.ndarray,
    recalled: np.ndarray,
    before: np.ndarray,
    now: np.ndarray,
    u: int,
) -> None:
    # Two short loops beat one long one: the processor can overlap their iterations.
    for i in range(len(now)):
        for j in range(0, 4 * u, LANES):
            gate = load(inputs, rows[i], j) + load(recalled, i, j)
            store(now, i, 2 * u + j, tanh(gate) if 2 * u <= j < 3 * u else sigmoid(gate))
    for i in range(len(now)):
        for j in range(0, u, LANES):
            enter, forget = load(now, i, 2 * u + j), load(now, i, 3 * u + j)
            candidate, leave = load(now, i, 4 * u + j), load(now, i, 5 * u + j)
            cell = forget * load(before, i, u + j) + enter * candidate
            store(now, i, u + j, cell)
            store(now, i, j, leave * tanh(cell))


@kernel
def _d_lstm(
    d_inputs: np.ndarray,
    rows: np.ndarray,
    d_recalled: np.ndarray,
    before: np.ndarray,
    now: np.ndarray,
    d_states: np.ndarray,
    d_cells: np.ndarray,
) -> None:
    u = d_states.shape[1]
    for i in range(len(now)):
        for j in range(0, u, LANES):
            enter, forget = load(now, i, 2 * u + j), load(now, i, 3 * u + j)
            candidate, leave = load(now, i, 4 * u + j), load(now, i, 5 * u + j)
            squashed, d_state = tanh(load(now, i, u + j)), load(d_states, i, j)
            d_cell = load(d_cells, i, j) + d_state * leave * (1 - squashed * squashed)
            store(d_recalled, i, j, d_cell * candidate * enter * (1 - enter))
            store(d_recalled, i, u + j, d_cell * load(before, i, u + j) * forget * (1 - forget))
            store(d_recalled, i, 2 * u + j, d_cell * enter * (1 - candidate * candidate))
            store(d_recalled, i, 3 * u + j, d_state * squashed * leave * (1 - leave))
            store(d_cells, i, j, _flushed(d_cell * forget))
            store(d_states, i, j, 0.0)
    for i in range(len(now)):
        for j in range(0, 4 * u, LANES):
            store(d_inputs, rows[i], j, load(d_inputs, rows[i], j) + load(d_recalled, i, j))


@kernel
def _gru(
    inputs: np.ndarray,
    rows: np.ndarray,
    recalled: np.ndarray,
    before: np.ndarray,
    now: np.ndarray,
    u: int,
) -> None:
    for i in range(len(now)):
        for j in range(0, 2 * u, LANES):
            store(now, i, 2 * u + j, sigmoid(load(inputs, rows[i], j) + load(recalled, i, j)))
    for i in range(len(now)):
        for j in range(0, u, LANES):
            reset, update = load(now, i, 2 * u + j), load(now, i, 3 * u + j)
            memory = load(recalled, i, 2 * u + j)
            from_input = load(inputs, rows[i], 2 * u + j)
            candidate, state = gru_step(reset, update, from_input, memory, load(before, i, j))
            store(now, i, u + j, memory)
            store(now, i, 4 * u + j, candidate)
            store(now, i, j, state)


@kernel
def _d_gru(
    d_inputs: np.ndarray,
    rows: np.ndarray,
    d_recalled: np.ndarray,
    before: np.ndarray,
    now: np.ndarray,
    d_states: np.ndarray,
) -> None:
    u = d_states.shape[1]
    for i in range(len(now)):
        row = rows[i]
        for j in range(0, u, LANES):
            reset, update = load(now, i, 2 * u + j), load(now, i, 3 * u + j)
            candidate, d_state = load(now, i, 4 * u + j), load(d_states, i, j)
            d_reset, d_update, d_candidate = gru_gradients(
                d_state, reset, update, candidate, load(now, i, u + j), load(before, i, j)
            )
            store(d_recalled, i, j, d_reset)
            store(d_recalled, i, u + j, d_update)
            store(d_recalled, i, 2 * u + j, d_candidate * reset)
            store(d_inputs, row, j, load(d_inputs, row, j) + d_reset)
            store(d_inputs, row, u + j, load(d_inputs, row, u + j) + d_update)
            store(d_inputs, row, 2 * u + j, load(d_inputs, row, 2 * u + j) + d_candidate)
            store(d_states, i, j, d_state * update)


@kernel
def _flushed(gradient: Any) -> Any:
    """Zero once it has all but vanished, before it reaches the slow subnormal numbers."""
    return if_greater(1e-20, maximum(0 - gradient, gradient), 0.0, gradient)
