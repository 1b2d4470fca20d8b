"""The shape of every network: words to vectors, then vectors to logits."""

from abc import ABCMeta
from operator import attrgetter
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.modules import module as torch_module

from sentilab.nn.batch import Batch

FAST_FROM = 20_000  # tokens: a smaller job is done before a compiled kernel has even loaded
_HOOKS = "_forward_hooks", "_forward_pre_hooks", "_backward_hooks", "_backward_pre_hooks"
_hooks_of = attrgetter(*_HOOKS)


class _RecordsDefinition(ABCMeta):
    """Records a class's methods as written, and a network's layers as built."""

    def __init__(cls, name: str, bases: tuple[type, ...], own: dict[str, Any], **more: Any) -> None:
        super().__init__(name, bases, own, **more)
        cls._methods_as_written = _methods(cls)
        inherited = any(vars(base).get("has_fast_path") for base in cls.__mro__[1:])
        if inherited and not {"has_fast_path", "forward"} <= own.keys():
            cls.has_fast_path = False

    def __call__(cls, *arguments: Any, **keywords: Any) -> Any:
        network = super().__call__(*arguments, **keywords)
        network._layers_as_built = _layers(network)
        return network


def _methods(cls: type) -> list[Any]:
    bases = (base for base in cls.__mro__ if base not in nn.Module.__mro__)
    return [member for base in bases for member in filter(callable, vars(base).values())]


def _layers(network: nn.Module) -> list[tuple[Any, ...]]:
    """Each layer's class, settings, weights' shapes, methods set on the instance, and hooks."""
    return [
        (
            name,
            type(layer),
            layer.extra_repr(),
            [(w.shape, w.dtype) for w in layer._parameters.values() if w is not None],
            sum(map(callable, vars(layer).values())),
            [*map(len, _hooks_of(layer))],
        )
        for name, layer in network.named_modules()
    ]


class Network(nn.Module, metaclass=_RecordsDefinition):
    """Explanations attribute `classify` to what `embed` returns, so all else belongs there."""

    #: Whether `forward` runs kernels of its own, in bounded memory, whenever `goes_fast` is true.
    #: It is not inherited: a subclass must set it again, and bring its own `forward`.
    has_fast_path = False

    #: Whether it pads texts to one length, so that a step is quicker on texts of like lengths.
    pads = False

    def files(self) -> dict[str, bytes]:
        """What a checkpoint must hold for `load_model` beside the weights, by file name."""
        return {}

    def embed(self, ids: Tensor) -> Tensor:
        """[tokens] -> [tokens, dimensions]. Zero stands for no word."""
        raise NotImplementedError

    def classify(self, vectors: Tensor, batch: Batch) -> Tensor:
        """[tokens, dimensions] -> [texts, classes]. Every text has at least one token."""
        raise NotImplementedError

    def forward(self, batch: Batch) -> Tensor:
        """The definition. A faster override must equal it in outputs and gradients."""
        return self.classify(self.embed(batch.ids), batch)

    def goes_fast(self, batch: Batch) -> bool:
        """Whether this batch is work for CPU kernels."""
        is_large = self.training or len(batch.tokens) >= FAST_FROM
        return is_large and batch.device.type == "cpu" and self.fast_path_applies()

    def fast_path_applies(self) -> bool:
        """Whether it has kernels, and is still the network that they were written for."""
        return (
            self.has_fast_path
            and _methods(type(self)) == type(self)._methods_as_written
            and _layers(self) == self._layers_as_built
            and not any(getattr(torch_module, f"_global{hooks}") for hooks in _HOOKS)
        )


def in_bytes(table: Tensor) -> tuple[Tensor, Tensor]:
    """[rows, columns] int8 and [rows, 1] float16, whose product is the nearest to the table."""
    scales = (table.abs().amax(dim=1, keepdim=True) / 127).half().clamp(min=2**-14)
    return (table / scales).round().clamp(-127, 127).to(torch.int8), scales


class WordVectors(nn.Module):
    """A table of word vectors, of which a training step touches only the rows that it read."""

    weight: Tensor  # [words, dimensions]

    def __init__(self, vectors: Tensor, *, frozen: bool = False) -> None:
        super().__init__()
        self.weight = nn.Parameter(vectors.clone(), requires_grad=not frozen)

    def forward(self, ids: Tensor) -> Tensor:
        # A GPU clears a whole gradient faster than it sorts a sparse one.
        return functional.embedding(ids, self.weight, sparse=ids.device.type == "cpu")

    @torch.no_grad()
    def round_to_bytes(self) -> None:
        """Round to 8-bit values with a scale for each row, as a checkpoint can store them."""
        values, scales = in_bytes(self.weight)
        self.weight.copy_(values * scales.float())

    @torch.no_grad()
    def round_to_half(self) -> None:
        """Round to 16-bit values, so that a checkpoint stores the table in half the space."""
        self.weight.copy_(self.weight.half())
