"""A GRU's gate arithmetic for kernels, on lanes, as torch defines it. `d_x` is the gradient of x.

The candidate's input has two parts: `from_input`, and `recalled`, which the last state gives.
"""

from typing import Any

from sentilab.nn.lanes import kernel, tanh


@kernel
def gru_step(reset: Any, update: Any, from_input: Any, recalled: Any, previous: Any) -> Any:
    """The candidate and the new state, from the activated reset and update gates."""
    candidate = tanh(from_input + reset * recalled)
    return candidate, candidate + update * (previous - candidate)


@kernel
def gru_gradients(
    d_state: Any, reset: Any, update: Any, candidate: Any, recalled: Any, previous: Any
) -> Any:
    """The gradients of the reset gate, the update gate and the candidate, before activation."""
    d_candidate = d_state * (1 - update) * (1 - candidate * candidate)
    d_update = d_state * (previous - candidate) * update * (1 - update)
    return d_candidate * recalled * reset * (1 - reset), d_update, d_candidate
