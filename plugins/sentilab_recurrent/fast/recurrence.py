"""A bidirectional LSTM or GRU, each direction on a thread of its own.

The input's part in the gates is one large torch product. Only the recurrence is a kernel, in which
all texts take a step together, so that they share each load of the weights.
"""

from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from sentilab.plugin import offsets_of
from sentilab.plugin.kernels import buffer, pad_to_lanes, parallel_map
from sentilab_recurrent.fast import steps
from sentilab_recurrent.fast.steps import Path, Weights


def states(
    cell: nn.RNNBase,
    table: Tensor,
    rows: np.ndarray | None,
    going: np.ndarray,
    orders: list[np.ndarray],
) -> Tensor:
    """[tokens, 2 * units]. `going` and `orders` come from `step_by_step`."""
    units = cell.hidden_size

    def padded(name: str) -> Tensor:
        """Padding adds units to each gate, which stay at zero and so change nothing."""
        return pad_to_lanes(cell.get_parameter(name).unflatten(0, (-1, units)), 1).flatten(0, 1)

    weights = []
    for end in ("l0", "l0_reverse"):
        inputs = functional.linear(table, padded(f"weight_ih_{end}"), padded(f"bias_ih_{end}"))
        recurrent = pad_to_lanes(padded(f"weight_hh_{end}").T, 0)
        weights += [inputs, recurrent, padded(f"bias_hh_{end}")[None]]
    starts = offsets_of(np.append(going[0], going))
    paths = [Path(starts, o, o if rows is None else rows[o].astype(np.int64)) for o in orders]
    return _Recurrence.apply(paths, *weights)[..., :units].flatten(1)


class _Recurrence(torch.autograd.Function):
    """Takes the fields of `Weights` for one direction, then for the other."""

    @staticmethod
    def forward(context: Any, paths: list[Path], *tensors: Tensor) -> Tensor:
        arrays = [tensor.detach().numpy() for tensor in tensors]
        weights = Weights(*arrays[:3]), Weights(*arrays[3:])
        units, gates = weights[0].recurrent.shape
        out = buffer(len(paths[0].tokens), 2, units)

        def read(direction: int) -> np.ndarray:
            starts = paths[direction].starts
            tape, scratch = buffer(starts[-1], gates + 2 * units), buffer(starts[1], gates)
            steps.read(paths[direction], weights[direction], tape, scratch, out[:, direction])
            return tape

        context.kept = paths, weights, parallel_map(read, range(2))
        return torch.from_numpy(out)  # [tokens, 2, units]

    @staticmethod
    def backward(context: Any, d_out: Tensor) -> tuple[Tensor | None, ...]:
        paths, weights, tapes = context.kept
        incoming = d_out.contiguous().numpy()

        def differentiate(direction: int) -> list[Tensor]:
            texts, (units, gates) = paths[direction].starts[1], weights[direction].recurrent.shape
            transposed = buffer(gates, units)
            transposed[:] = weights[direction].recurrent.T
            gradients = Weights(*(buffer(*weight.shape) for weight in weights[direction]))
            steps.differentiate(
                paths[direction], transposed, tapes[direction], incoming[:, direction],
                buffer(2, texts, units), buffer(texts, gates), gradients,
            )  # fmt: skip
            return [torch.from_numpy(gradient) for gradient in gradients]

        forwards, backwards = parallel_map(differentiate, range(2))
        return None, *forwards, *backwards
