"""The part of the plugin kit for compiled fast paths."""

from sentilab.nn.gru import gru_gradients, gru_step
from sentilab.nn.lanes import (
    LANES,
    exp,
    fill,
    if_greater,
    kernel,
    load,
    maximum,
    sigmoid,
    store,
    tanh,
)
from sentilab.nn.products import add_product, add_rows, buffer, fill_rows, pad_to_lanes
from sentilab.nn.threads import cores, parallel_map

__all__ = [
    "LANES",
    "add_product",
    "add_rows",
    "buffer",
    "cores",
    "exp",
    "fill",
    "fill_rows",
    "gru_gradients",
    "gru_step",
    "if_greater",
    "kernel",
    "load",
    "maximum",
    "pad_to_lanes",
    "parallel_map",
    "sigmoid",
    "store",
    "tanh",
]
