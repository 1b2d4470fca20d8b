"""The whole plugin surface. docs/plugins.md has an example of each hook.

`train_model` and `load_model` are asked only about the models that their own plugin registers.
"""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

import pluggy

if TYPE_CHECKING:
    from sentilab.plugin import (
        DatasetSpec,
        ExplainerSpec,
        Imported,
        ModelSpec,
        Network,
        Saved,
        Training,
    )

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


@hookspec(firstresult=True)
def import_model(folder: Path) -> Imported | None:
    """Return the model that another library saved in this folder, or None if it is not yours."""
