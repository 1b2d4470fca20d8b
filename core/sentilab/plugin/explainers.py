"""What a method of explanation is asked, and what it answers."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

import numpy as np
from torch import Tensor

from sentilab.errors import SentilabError
from sentilab.nn.batch import Batch
from sentilab.nn.network import Network


def against_the_rest(by_class: Tensor) -> Tensor:
    """Each row less the mean of the others. For two classes' logits, that is their log-odds."""
    return by_class - (by_class.sum(dim=0) - by_class) / (len(by_class) - 1)


@dataclass(frozen=True)
class Subject:
    """What an explainer is asked: why this network gives this one text this class."""

    network: Network  # on the CPU, in eval mode
    batch: Batch
    target: int

    def against_the_rest(self, by_class: Tensor) -> Tensor:
        """The target's row less the mean of the other rows: [classes, ...] -> [...]."""
        return against_the_rest(by_class)[self.target]


@dataclass(frozen=True)
class Attribution:
    """What an explainer answers."""

    scores: np.ndarray  # [tokens]; a positive score supports the class
    error: float | None = None  # how far the scores are from adding up, as a share of the change
    rows: Mapping[str, np.ndarray] = field(default_factory=dict)  # more [tokens] weights, by title
    phrases: Mapping[tuple[int, int], float] = field(default_factory=dict)  # by [first, end) token


@dataclass(frozen=True)
class ExplainerSpec:
    """A method of explanation. Methods for different `networks` may share a name."""

    name: str
    description: str
    attribute: Callable[[Subject], Attribution]
    networks: type[Network] | tuple[type[Network], ...] = Network  # with their subclasses
    _parts: tuple[ExplainerSpec, ...] = field(default=(), repr=False)  # if it is `joined`

    def __post_init__(self) -> None:
        if not all(isinstance(kind, type) and issubclass(kind, Network) for kind in self._kinds):
            raise SentilabError(
                f"Give {self.name!r} a subclass of Network, or a tuple of them, as its networks."
            )

    @property
    def _kinds(self) -> tuple[type[Network], ...]:
        return self.networks if isinstance(self.networks, tuple) else (self.networks,)

    def applies(self, network: Network) -> bool:
        return isinstance(network, self.networks)

    def describe(self, network: Network) -> str:
        """The description that is meant for this network."""
        parts = (part.describe(network) for part in self._parts if part.applies(network))
        return next(parts, self.description)

    def joined(self, other: ExplainerSpec) -> ExplainerSpec:
        """One method that hands each network to whichever of the two is for it."""
        if any(issubclass(a, b) or issubclass(b, a) for a in self._kinds for b in other._kinds):
            raise SentilabError(
                f"The method {self.name!r} already exists for these networks. "
                "Rename this one, or name networks of its own."
            )

        def attribute(subject: Subject) -> Attribution:
            return (self if self.applies(subject.network) else other).attribute(subject)

        description = " ".join(dict.fromkeys([self.description, other.description]))
        return ExplainerSpec(
            self.name, description, attribute, self._kinds + other._kinds, (self, other)
        )
