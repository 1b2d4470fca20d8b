"""Finds the plugins, and holds what they register."""

import importlib.util
import sys
import threading
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache, partial
from importlib import import_module, metadata
from pathlib import Path
from types import ModuleType
from typing import Any

import pluggy

from sentilab import hookspecs, paths
from sentilab.data import DatasetSpec
from sentilab.errors import SentilabError
from sentilab.specs import ExplainerSpec, ModelSpec

_CORE = "sentilab.defaults"
_loading = threading.RLock()


@dataclass(frozen=True)
class Plugin:
    """A plugin that was found: what it adds, or why it is not in use."""

    name: str
    provides: tuple[str, ...] = ()
    problem: str = ""


class Registry:
    def __init__(self, user_folder: Path) -> None:
        self.models: dict[str, ModelSpec] = {}
        self.datasets: dict[str, DatasetSpec] = {}
        self.explainers: dict[str, ExplainerSpec] = {}
        self.plugins: list[Plugin] = []
        self._manager = pluggy.PluginManager("sentilab")
        self._manager.add_hookspecs(hookspecs)
        self.hook = self._manager.hook
        for name, load in _sources(user_folder):
            try:
                self._add(name, load())
            except Exception as error:  # whatever one plugin does, the rest must still work
                self.plugins.append(Plugin(name, problem=f"{type(error).__name__}: {error}"))

    def model(self, name: str) -> ModelSpec:
        if name not in self.models:
            broken = (
                f" The plugin {p.name} failed: {p.problem}" for p in self.plugins if p.problem
            )
            raise SentilabError(
                f"No plugin provides the model {name!r}. "
                f"The models are {', '.join(self.models)}.{''.join(broken)}"
            )
        return self.models[name]

    def _add(self, name: str, module: ModuleType) -> None:
        """Take all of a plugin, or none of it."""
        if self._manager.is_registered(module):
            return  # found both installed and in its folder
        alone = pluggy.PluginManager("sentilab")
        alone.add_hookspecs(hookspecs)
        alone.register(module, name)
        alone.check_pending()

        added: list[tuple[dict[str, Any], Any]] = []

        def register(known: dict[str, Any], spec: Any) -> None:
            if spec.name in known:
                raise SentilabError(f"another plugin already provides {spec.name!r}")
            added.append((known, spec))

        alone.hook.register_models(register=partial(register, self.models))
        alone.hook.register_datasets(register=partial(register, self.datasets))
        alone.hook.register_explainers(register=partial(register, self.explainers))
        self._manager.register(module, name)
        for known, spec in added:
            known[spec.name] = spec
        self.plugins.append(Plugin(name, tuple(spec.name for _, spec in added)))


def registry() -> Registry:
    with _loading:
        return _registry_for(paths.home() / "plugins")


_registry_for = cache(Registry)


def _sources(user_folder: Path) -> Iterator[tuple[str, Callable[[], ModuleType]]]:
    """The core, a checkout's plugins, installed ones, then the user's; each group by name."""
    yield _CORE, partial(import_module, _CORE)
    yield from _in_folder(paths.BUNDLED_PLUGINS)
    for entry in sorted(metadata.entry_points(group="sentilab"), key=lambda entry: entry.name):
        yield entry.name, entry.load
    yield from _in_folder(user_folder)


def _in_folder(folder: Path) -> Iterator[tuple[str, Callable[[], ModuleType]]]:
    for path in sorted(folder.glob("[!._]*")):
        file = path / "__init__.py" if path.is_dir() else path
        if file.suffix == ".py" and file.is_file():
            yield path.stem, partial(_import_file, path.stem, file)


def _import_file(name: str, file: Path) -> ModuleType:
    if found := importlib.util.find_spec(name):
        if not found.origin or Path(found.origin).resolve() != file.resolve():
            raise SentilabError(f"another module is called {name!r}, so rename this one")
        return import_module(name)
    spec = importlib.util.spec_from_file_location(name, file)
    assert spec and spec.loader
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    try:
        spec.loader.exec_module(module)
    except BaseException:
        del sys.modules[name]
        raise
    return module
