"""The whole plugin surface. docs/plugins.md has an example of each hook.

`train_model` and `load_model` are asked only about the models that their own plugin registers.
"""

from collections.abc import Callable

import pluggy

from sentilab.data import DatasetSpec
from sentilab.nn.network import Network
from sentilab.specs import ExplainerSpec, ModelSpec, Saved, Training

hookspec = pluggy.HookspecMarker("sentilab")
hookimpl = pluggy.HookimplMarker("sentilab")


@hookspec
def register_models(register: Callable[[ModelSpec], None]) -> None:
    """Add architectures."""


@hookspec
def register_datasets(register: Callable[[DatasetSpec], None]) -> None:
    """Add data sets that can be read by name."""


@hookspec
def register_explainers(register: Callable[[ExplainerSpec], None]) -> None:
    """Add methods of explanation."""


@hookspec(firstresult=True)
def train_model(training: Training) -> Network | None:
    """Return the trained network, or None to leave it to the core's loop."""


@hookspec(firstresult=True)
def load_model(saved: Saved) -> Network | None:
    """Return the network that these weights belong to, or None to leave it to the core."""
