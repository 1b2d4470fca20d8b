"""The network: its members side by side, and a weighted sum of their logits."""

from collections.abc import Iterable

import torch
from torch import Tensor, nn

from sentilab.plugin import Batch, Network


class Ensemble(Network):
    has_fast_path = True
    blend: Tensor  # [members]

    def __init__(self, members: Iterable[Network]) -> None:
        super().__init__()
        self.members = nn.ModuleList(members)
        self.register_buffer("blend", torch.ones(len(self.members)))

    @property
    def networks(self) -> list[Network]:
        return list(self.members)  # type: ignore[arg-type]

    def embed(self, ids: Tensor) -> Tensor:
        return torch.cat([member.embed(ids) for member in self.networks], dim=1)

    def classify(self, vectors: Tensor, batch: Batch) -> Tensor:
        widths = [member.embed(batch.ids[:1]).shape[1] for member in self.networks]
        parts = zip(self.networks, vectors.split(widths, dim=1), strict=True)
        return self._blended([member.classify(part, batch) for member, part in parts])

    def forward(self, batch: Batch) -> Tensor:
        if not self.goes_fast(batch):
            return super().forward(batch)
        return self._blended([member(batch) for member in self.networks])

    def fast_path_applies(self) -> bool:
        return super().fast_path_applies() and all(m.fast_path_applies() for m in self.networks)

    def _blended(self, logits: list[Tensor]) -> Tensor:
        return torch.stack(logits, dim=2) @ self.blend  # [texts, classes]
