"""Small matrix products inside kernels, where a BLAS call costs more than the product itself."""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from sentilab.nn.lanes import LANES, kernel, load, store


@kernel
def add_product(out: np.ndarray, a: np.ndarray, b: np.ndarray) -> None:
    """out[m, n] += a[m, k] @ b[k, n], with n a multiple of LANES. `a` may be any view.

    Each sum runs over k in order, so a row's result does not depend on the rows beside it.
    """
    rows, columns = out.shape
    for column in range(0, columns, 2 * LANES):
        # A tile at an edge repeats its last row or column, which stores the same sums twice.
        left, right = column, min(column + LANES, columns - LANES)
        for row in range(0, rows, 4):
            i0, i1 = row, min(row + 1, rows - 1)
            i2, i3 = min(row + 2, rows - 1), min(row + 3, rows - 1)
            l0, r0 = load(out, i0, left), load(out, i0, right)
            l1, r1 = load(out, i1, left), load(out, i1, right)
            l2, r2 = load(out, i2, left), load(out, i2, right)
            l3, r3 = load(out, i3, left), load(out, i3, right)
            for k in range(len(b)):
                b_left, b_right = load(b, k, left), load(b, k, right)
                a0, a1 = a[np.uintp(i0), np.uintp(k)], a[np.uintp(i1), np.uintp(k)]
                a2, a3 = a[np.uintp(i2), np.uintp(k)], a[np.uintp(i3), np.uintp(k)]
                l0, r0 = l0 + a0 * b_left, r0 + a0 * b_right
                l1, r1 = l1 + a1 * b_left, r1 + a1 * b_right
                l2, r2 = l2 + a2 * b_left, r2 + a2 * b_right
                l3, r3 = l3 + a3 * b_left, r3 + a3 * b_right
            for i, sum_left, sum_right in ((i0, l0, r0), (i1, l1, r1), (i2, l2, r2), (i3, l3, r3)):
                store(out, i, left, sum_left)
                store(out, i, right, sum_right)


@kernel
def fill_rows(out: np.ndarray, row: np.ndarray) -> None:
    """out[m, n] = row[1, n]."""
    for column in range(0, out.shape[1], LANES):
        for i in range(len(out)):
            store(out, i, column, load(row, 0, column))


@kernel
def add_rows(total: np.ndarray, rows: np.ndarray) -> None:
    """total[1, n] += the sum of rows[m, n]."""
    for column in range(0, rows.shape[1], LANES):
        running = load(total, 0, column)
        for i in range(len(rows)):
            running = running + load(rows, i, column)
        store(total, 0, column, running)


def pad_to_lanes(tensor: Tensor, *axes: int) -> Tensor:
    """The tensor, contiguous, with zeros that make these axes multiples of LANES."""
    padding = [0] * (2 * tensor.dim())
    for axis in axes:
        padding[2 * (tensor.dim() - 1 - axis) + 1] = -tensor.shape[axis] % LANES
    return (functional.pad(tensor, padding) if any(padding) else tensor).contiguous()


def buffer(*shape: int) -> np.ndarray:
    """Uninitialised floats. They come from torch, which aligns them to a cache line."""
    return torch.empty(shape, dtype=torch.float32).numpy()
