"""A `transformers` classifier, as a network on packed batches."""

import json
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, nullcontext
from contextvars import ContextVar
from dataclasses import asdict, dataclass
from functools import partial
from typing import Any, Self

import numpy as np
import torch
from torch import Tensor, nn

from sentilab.plugin import UNKNOWN, Batch, Network, check_cancelled, offsets_of
from sentilab_transformer.config import TransformerConfig

FILE = "encoder.json"
_TOKENS_AT_ONCE = 2048
_WORTH_A_CALL = 200  # tokens of padding that cost as much as one more call of the model

_vectors: ContextVar[Tensor] = ContextVar("vectors")


@dataclass(frozen=True)
class Window:
    """What the model reads at once: up to `size` pieces, between its special tokens."""

    before: list[int]
    after: list[int]
    size: int


class Transformer(Network):
    """A text that is longer than the window is read in even parts, whose logits are averaged."""

    pads = True

    def __init__(self, model: Any, window: Window, config: TransformerConfig) -> None:
        super().__init__()
        self.model, self.window, self.precision = model, window, config.precision
        table = model.get_input_embeddings().weight
        for module in model.modules():
            if isinstance(module, nn.Embedding) and module.weight is table:
                module.forward = partial(_look_up, module)  # type: ignore[method-assign]
            for name, buffer in module.named_buffers(recurse=False):
                module.register_buffer(name, buffer)  # so that a checkpoint holds every one

    def files(self) -> dict[str, bytes]:
        own = {k: v for k, v in self.model.config.to_dict().items() if not k.startswith("_")}
        return {FILE: json.dumps({"model": own, "window": asdict(self.window)}, indent=2).encode()}

    def unfreeze(self, config: TransformerConfig) -> None:
        self.precision = config.precision
        for module in self.requires_grad_().modules():
            if isinstance(module, nn.Dropout):
                module.p = config.dropout
        self.model.get_input_embeddings().requires_grad_(config.tune_embeddings)

    def train(self, mode: bool = True) -> Self:
        # On a CPU, fused attention has a slow backward pass.
        if self.model.device.type == "cpu" and self.model._supports_sdpa:
            self.model.set_attn_implementation("eager" if mode else "sdpa")
        return super().train(mode)

    def embed(self, ids: Tensor) -> Tensor:
        table = self.model.get_input_embeddings()
        vectors = type(table).forward(table, (ids - 1).clamp(min=0))
        return vectors * (ids != UNKNOWN)[:, None]  # [tokens, dimensions]

    def classify(self, vectors: Tensor, batch: Batch) -> Tensor:
        parts = -(-batch.lengths // self.window.size)  # of each text
        owners = np.repeat(np.arange(len(batch)), parts)
        numbers = np.arange(len(owners)) - offsets_of(parts)[owners]
        starts = batch.text_offsets[owners] + numbers * batch.lengths[owners] // parts[owners]
        lengths = np.diff(starts, append=len(vectors))

        groups = list(_by_length(lengths))
        before = _vectors.set(vectors)
        try:
            with self._arithmetic(batch.device):
                logits = torch.cat(
                    [self._read(starts[g], lengths[g], batch) for g in groups]
                ).float()
        finally:
            _vectors.reset(before)
        if logits.shape[1] == 1:  # the log-odds of its only label
            logits = torch.cat([torch.zeros_like(logits), logits], dim=1)
        totals = logits.new_zeros(len(batch), logits.shape[1])
        totals = totals.index_add(0, batch.tensor(owners[np.concatenate(groups)]), logits)
        return totals / batch.tensor(parts)[:, None]  # [texts, classes]

    def _read(self, starts: np.ndarray, lengths: np.ndarray, batch: Batch) -> Tensor:
        """[windows, classes], for the windows of so many tokens from these starts."""
        check_cancelled()
        before, after = self.window.before, self.window.after
        first = len(self.model.get_input_embeddings().weight)  # the id of the batch's first vector
        ends = lengths + len(before) + len(after)
        ids = np.full((len(starts), ends.max()), self.model.config.pad_token_id)
        for row, start, length, end in zip(ids, starts, lengths, ends, strict=True):
            row[:end] = [*before, *range(first + start, first + start + length), *after]
        mask = np.arange(ends.max()) < ends[:, None]
        return self.model(batch.tensor(ids), attention_mask=batch.tensor(mask).long()).logits

    def _arithmetic(self, device: torch.device) -> AbstractContextManager[Any]:
        if self.precision == "float32":
            return torch.autocast(device.type, enabled=False)
        is_wanted = self.training or self.precision == "bfloat16"
        has_it = torch.cpu._is_avx512_bf16_supported() if device.type == "cpu" else False
        return torch.autocast("cpu", torch.bfloat16) if is_wanted and has_it else nullcontext()


def _look_up(table: nn.Embedding, ids: Tensor) -> Tensor:
    """An id past the table's end stands for one of the vectors that `classify` was given.

    Not every model takes `inputs_embeds`: some find a text's end, or their decoder's input, by id.
    """
    own: Callable[..., Tensor] = type(table).forward
    vectors, rows = _vectors.get(), ids - len(table.weight)
    special = own(table, ids.masked_fill(rows >= 0, 0))
    return torch.where(rows[..., None] >= 0, vectors[rows.clamp(min=0)], special)


def _by_length(lengths: np.ndarray) -> Iterator[np.ndarray]:
    """Groups of windows, the longest first, each of bounded size and with little padding."""
    rest = np.argsort(-lengths, kind="stable")
    while len(rest):
        longest = lengths[rest[0]]
        fitting = lengths[rest[: max(_TOKENS_AT_ONCE // longest, 1)]]
        count = np.searchsorted(np.cumsum(longest - fitting), _WORTH_A_CALL, "right")
        yield rest[:count]
        rest = rest[count:]
