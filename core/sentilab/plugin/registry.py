"""Holds what the plugins register, and knows whose hooks serve each model."""

import inspect
import threading
import traceback
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cache
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any, TypeVar

import pluggy

from sentilab import hookspecs, paths
from sentilab.data import DatasetSpec
from sentilab.errors import SentilabError
from sentilab.nn.network import Network
from sentilab.plugin import discovery
from sentilab.plugin.config import Config
from sentilab.plugin.explainers import ExplainerSpec
from sentilab.plugin.specs import Imported, ModelSpec, Saved
from sentilab.plugin.training import Training

Spec = TypeVar("Spec", ModelSpec, DatasetSpec, ExplainerSpec)

HOOKS = {
    name: list(inspect.signature(hook).parameters)
    for name, hook in inspect.getmembers(hookspecs, inspect.isfunction)
}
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
        self.hooks: dict[str, pluggy.HookRelay] = {}  # by model: its plugin's, then the core's
        seen: list[ModuleType] = []
        for name, load in discovery.sources(user_folder):
            try:
                if (module := load()) not in seen:  # it may be both installed and in a folder
                    seen.append(module)
                    self._add(name, module)
            except (Exception, SystemExit) as error:  # whatever one does, the rest must work
                if (broken := Plugin(name, problem=describe(error))) not in self.plugins:
                    self.plugins.append(broken)

    def model(self, name: str) -> ModelSpec:
        if name not in self.models:
            broken = (
                f" The plugin {p.name} failed: {p.problem}" for p in self.plugins if p.problem
            )
            raise SentilabError(
                f"No plugin provides the model {name!r}. "
                f"The models are {', '.join(self.models)}.{''.join(broken)}"
            )
        if lacks := self.models[name].lacks:
            raise SentilabError(f"The model {name} cannot be used yet. {lacks}")
        return self.models[name]

    def _add(self, name: str, module: ModuleType) -> None:
        """Take all of a plugin, or none of it."""
        # A manager of its own keeps its `train_model` and `load_model` from other plugins' models.
        manager = pluggy.PluginManager("sentilab")
        manager.add_hookspecs(hookspecs)
        hooks = _checked_hooks(manager, module)
        manager.register(module)
        models = _collect(manager.hook.register_models, ModelSpec)
        datasets = _collect(manager.hook.register_datasets, DatasetSpec)
        explainers = _collect(manager.hook.register_explainers, ExplainerSpec)
        for model in models:
            if not (isinstance(model.config, type) and issubclass(model.config, Config)):
                raise SentilabError(f"Give {model.name!r} a subclass of Config as its config.")
        if name != discovery.CORE:
            if not models and (
                idle := sorted(hooks & {"train_model", "load_model", "import_model"})
            ):
                raise SentilabError(
                    f"{idle[0]} serves only a plugin's own models. Add register_models."
                )
            manager.register(import_module(discovery.CORE))

        self.models, self.datasets, self.explainers = (
            _merged(self.models, models),
            _merged(self.datasets, datasets),
            _merged(self.explainers, explainers),
        )
        self.hooks |= {model.name: manager.hook for model in models}
        names = [spec.name for specs in (models, datasets, explainers) for spec in specs]
        self.plugins.append(Plugin(name, tuple(dict.fromkeys(names))))


def registry() -> Registry:
    with _loading:
        return _registry_for(paths.home() / "plugins")


_registry_for = cache(Registry)


def find_model(name: str) -> ModelSpec:
    """A registered architecture."""
    return registry().model(name)


def train_network(training: Training) -> Network:
    """Train with the model's own `train_model`, or else with the core's loop."""
    return registry().hooks[training.spec.name].train_model(training=training)


def load_network(saved: Saved) -> Network:
    """Load with the model's own `load_model`, or else by building it and copying its weights."""
    return registry().hooks[saved.spec.name].load_model(saved=saved)


def import_foreign(folder: Path) -> Imported | None:
    """Another library's model, from the first plugin that knows its files."""
    found = (hook.import_model(folder=folder) for hook in dict.fromkeys(registry().hooks.values()))
    return next(filter(None, found), None)


def describe(error: BaseException) -> str:
    """An error in a plugin, with the last line of the plugin's own that it passed through."""
    if isinstance(error, SentilabError):
        return str(error)
    libraries = {"sentilab", "pluggy", "importlib", "torch", "numpy", "pydantic", "captum"}
    lines = [
        f" ({Path(frame.f_code.co_filename).name}, line {line})"
        for frame, line in traceback.walk_tb(error.__traceback__)
        if frame.f_globals.get("__name__", "").partition(".")[0] not in libraries
    ]
    return f"{type(error).__name__}: {error}{''.join(lines[-1:])}"


def _checked_hooks(manager: pluggy.PluginManager, module: ModuleType) -> set[str]:
    """The hooks that a module implements. pluggy alone would pass over most slips in silence."""
    found = set()
    for name, function in inspect.getmembers(module, inspect.isroutine):
        if (marked := manager.parse_hookimpl_opts(module, name)) is None:
            if name in HOOKS and list(inspect.signature(function).parameters) == HOOKS[name]:
                raise SentilabError(f"Put @hookimpl above {name}.")
            continue
        hook = marked.get("specname") or name
        if hook not in HOOKS:
            (nearest,) = get_close_matches(hook, HOOKS, n=1, cutoff=0)
            raise SentilabError(f"There is no hook {hook!r}. Did you mean {nearest}?")
        if not inspect.signature(function).parameters.keys() <= set(HOOKS[hook]):
            raise SentilabError(f"Write the arguments as {hook}({', '.join(HOOKS[hook])}).")
        found.add(hook)
    if not found:
        raise SentilabError(f"It has no function marked @hookimpl. Add one of {', '.join(HOOKS)}.")
    return found


def _collect(hook: pluggy.HookCaller, kind: type[Spec]) -> list[Spec]:
    specs: list[Spec] = []
    returned = hook(register=specs.append)
    if returned or not all(isinstance(spec, kind) for spec in specs):
        raise SentilabError(
            f"{hook.name} must call register({kind.__name__}(...)) and return None."
        )
    return specs


def _merged(known: dict[str, Spec], specs: list[Spec]) -> dict[str, Spec]:
    merged: dict[str, Any] = dict(known)
    for spec in specs:
        if (earlier := merged.get(spec.name)) is None:
            merged[spec.name] = spec
        elif isinstance(spec, ExplainerSpec):
            merged[spec.name] = earlier.joined(spec)
        else:
            raise SentilabError(f"The name {spec.name!r} is already taken. Choose another.")
    return merged
