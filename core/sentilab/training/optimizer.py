"""One step of learning, in either recipe."""

import torch
from torch import Tensor
from torch.optim.adam import adam

from sentilab.nn.network import Network, WordVectors
from sentilab.plugin.config import Config
from sentilab.text.tokenizer import UNKNOWN

_WARM_UP = 0.15  # the share of a one-cycle run in which the rate rises
_SENTENCE = 20  # tokens
_PRIOR = 1e-3  # Adagrad's starting sum, which keeps one sighting from settling a rare word


class Optimizer:
    """Adam for the layers. In the one-cycle recipe, Adagrad with one sum a row for word vectors.

    Adagrad leaves an unread row as it is, so a step costs the batch's words and not the table's.
    Adam is called as a function because building `torch.optim.Adam` imports the whole compiler.
    """

    def __init__(self, network: Network, config: Config, steps: int, mean_tokens: float) -> None:
        self.config, self.steps, self.done = config, steps, 0
        # A long text shares its gradient among many words, each of which needs a longer step.
        self.vector_rate = config.vector_learning_rate * (mean_tokens / _SENTENCE) ** 0.5
        self.one_cycle = config.recipe == "one-cycle"
        self.parameters = [p for p in network.parameters() if p.requires_grad]
        tables = (m.weight for m in network.modules() if isinstance(m, WordVectors))
        self.tables = [table for table in tables if table.requires_grad]
        self.row_sums = {t: t.new_full((len(t),), _PRIOR) for t in self.tables if self.one_cycle}
        self.moments = {
            p: (torch.zeros_like(p), torch.zeros_like(p), p.new_zeros(()))
            for p in self.parameters
            if p not in self.row_sums
        }

    @torch.no_grad()
    def step(self) -> None:
        self.done += 1
        share = self.done / (self.steps + 1)
        pace = min(share / _WARM_UP, (1 - share) / (1 - _WARM_UP)) if self.one_cycle else 1
        self._adam(self.config.learning_rate * pace)
        for table, sums in self.row_sums.items():
            _adagrad(table, sums, self.vector_rate * pace)
        for table in self.tables:
            table[UNKNOWN].zero_()
        for parameter in self.parameters:
            parameter.grad = None

    def _adam(self, rate: float) -> None:
        gradients = {p: p.grad.to_dense() for p in self.moments if p.grad is not None}
        if not gradients:
            return
        means, squares, counts = map(list, zip(*map(self.moments.get, gradients), strict=True))
        adam(
            list(gradients), list(gradients.values()), means, squares, [], counts,
            fused=True, amsgrad=False, maximize=False,
            beta1=0.9, beta2=0.99 if self.one_cycle else 0.999, eps=1e-8, lr=rate,
            weight_decay=self.config.weight_decay, decoupled_weight_decay=self.one_cycle,
        )  # fmt: skip


def _adagrad(table: Tensor, sums: Tensor, rate: float) -> None:
    if table.grad is None:
        return
    if table.grad.is_sparse:
        read = table.grad.coalesce()
        rows, gradient = read.indices()[0], read.values()
    else:
        rows, gradient = torch.arange(len(table), device=table.device), table.grad
    sums.index_add_(0, rows, gradient.square().mean(dim=1))
    table.index_add_(0, rows, gradient * (-rate * sums[rows].rsqrt())[:, None])
