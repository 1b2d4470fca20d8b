"""Running a network over any number of texts in bounded memory."""

from contextlib import AbstractContextManager, nullcontext

import numpy as np
import torch
from torch import nn

from sentilab.errors import check_cancelled
from sentilab.nn.batch import Batch
from sentilab.nn.network import FAST_FROM, Network, WordVectors
from sentilab.nn.threads import one_torch_thread

_FAST_TOKENS = 1_000_000  # kernels keep nothing per token, and share work between a piece's texts
_GPU_TOKENS = 131_072


def threads_for(network: Network, batch: Batch) -> AbstractContextManager[None]:
    """Leave the cores to the network's kernels, if it will run any."""
    return one_torch_thread() if network.goes_fast(batch) else nullcontext()


def token_cost(network: Network) -> int:
    """About how many times dearer a token is than in our small networks, to size budgets by."""
    tables = (m.weight for m in network.modules() if isinstance(m, WordVectors | nn.Embedding))
    layers = set(network.parameters()).difference(tables)
    return max(sum(weight.numel() for weight in layers) // 1_000_000, 1)


@torch.no_grad()
def logits_of(network: Network, batch: Batch) -> np.ndarray:
    """[texts, classes], for one or more texts that each have a token."""
    on_cpu = _FAST_TOKENS if network.goes_fast(batch) else FAST_FROM
    pieces = batch.pieces(on_cpu if batch.device.type == "cpu" else _GPU_TOKENS)
    logits = []
    with threads_for(network, batch):
        for piece in pieces:
            check_cancelled()
            logits.append(network(piece))
    return torch.cat(logits).float().cpu().numpy()
