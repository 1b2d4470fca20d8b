"""How a plugin describes an architecture, and hands over or takes back a stored model."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from importlib.util import find_spec
from typing import Any

from pydantic import ValidationError
from pydantic.fields import FieldInfo
from torch import Tensor

from sentilab.errors import SentilabError
from sentilab.nn.network import Network
from sentilab.plugin.config import Config
from sentilab.text.tokenizer import Tokenizer
from sentilab.text.words import WordTokenizer


@dataclass(frozen=True)
class ModelSpec:
    """An architecture. `build` takes its config, vectors [words, dimensions] and a class count."""

    name: str
    description: str
    config: type[Config]
    build: Callable[[Any, Tensor, int], Network]
    presets: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    ignores: tuple[str, ...] = ()  # the common settings that mean nothing to this model
    settle: Callable[[Any], Config] = lambda config: config  # fills in what a checkpoint must state
    tokenizer: type[Tokenizer] = WordTokenizer  # with any other, `build` gets vectors of no width
    requires: tuple[str, ...] = ()  # libraries that may be absent, and are imported only on use
    install: str = ""  # the command that installs them

    @property
    def has_own_tokenizer(self) -> bool:
        return self.tokenizer is not WordTokenizer

    @property
    def lacks(self) -> str:
        """What to install before this model can be used, or "" if nothing is missing."""
        missing = ", ".join(name for name in self.requires if not find_spec(name))
        return missing and f"It needs {missing}: {self.install or 'install it with pip'}"

    @property
    def settings(self) -> dict[str, FieldInfo]:
        """The fields to offer in a form or a table."""
        return {k: v for k, v in self.config.model_fields.items() if k not in self.ignores}

    @property
    def preset_names(self) -> list[str]:
        return list({"default": None, **self.presets})

    def configure(self, preset: str = "default", /, **settings: Any) -> Config:
        """A preset's config, with these settings changed."""
        if preset not in self.preset_names:
            raise SentilabError(
                f"{self.name} has no preset {preset!r}. It has {', '.join(self.preset_names)}."
            )
        if unknown := sorted(settings.keys() - self.config.model_fields.keys()):
            raise SentilabError(
                f"{self.name} has no setting {unknown[0]!r}. It has {', '.join(self.settings)}."
            )
        try:
            return self.config(**{**self.presets.get(preset, {}), **settings})
        except ValidationError as error:
            faults = (
                f"{'.'.join(map(str, fault['loc']))} cannot be {fault['input']!r}. {fault['msg']}."
                for fault in error.errors()
            )
            raise SentilabError(f"In the settings of {self.name}, {' '.join(faults)}") from None


@dataclass(frozen=True)
class Saved:
    """All that a `load_model` hook needs, read from a checkpoint folder."""

    spec: ModelSpec
    config: Config
    words: int
    classes: int
    weights: dict[str, Tensor]
    files: Mapping[str, bytes] = field(default_factory=dict)  # the tokenizer's and the network's


@dataclass(frozen=True)
class Imported:
    """Another library's model, as an `import_model` hook hands it over."""

    spec: ModelSpec
    config: Config
    labels: list[str]
    tokenizer: Tokenizer
    network: Network
