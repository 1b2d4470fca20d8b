"""A Space that runs this copy of Sentilab, with the chosen models and plugins."""

import re
from collections.abc import Iterable
from importlib import metadata
from pathlib import Path
from typing import Any

from huggingface_hub import SpaceHardware

from sentilab import checkpoint, hub, paths
from sentilab.checkpoint import Store
from sentilab.errors import SentilabError
from sentilab.model import Model, load
from sentilab.plugin.discovery import CORE, built_in, is_module, path_of
from sentilab.plugin.registry import Plugin, registry
from sentilab.publishing import distribution
from sentilab.publishing.push import published_files

_HARDWARE = {"zero-gpu": "zero-a10g", "cpu": "cpu-basic"}  # to the Hub's names
_OURS = ("core/*", "plugins/*", "checkpoints/*")

_README = """\
---
title: Sentilab
emoji: 🧪
colorFrom: blue
colorTo: yellow
sdk: gradio
sdk_version: {gradio}
python_version: "3.12"
app_file: app.py
license: apache-2.0
short_description: Train, compare and understand small sentiment models
hf_oauth: true
hf_oauth_scopes: [contribute-repos]
---

# Sentilab

Train, compare and understand small sentiment models. `sentilab deploy` made this Space.

To run it on your own machine, download its files, then:

```sh
pip install -r requirements.txt
python app.py
```
"""


def deploy(
    space: str,
    *,
    models: Iterable[Model | str | Path] = (),
    plugins: Iterable[str | Path] = (),
    hardware: str = "zero-gpu",
    private: bool = True,
    token: str | None = None,
    overwrite: bool = False,
) -> str:
    """Create or, with `overwrite`, update the Space owner/name in one commit. Returns its URL.

    A plugin is given by the name of one that is in use, or by its file or package folder.
    `hardware` is zero-gpu, cpu, or the Hub's name for a paid machine, such as t4-small.
    """
    flavor = _flavor(hardware)
    files = _files(_listed(models), _listed(plugins))
    old = hub.check_target(space, "space", private=private, token=token)
    if old and not overwrite:
        raise SentilabError(
            f"The Space {space} already holds an app. Choose another name, or ask to overwrite it."
        )
    url = hub.commit(
        space, "space", files, message="Deploy Sentilab", replacing=_OURS, private=private,
        token=token, space_sdk="gradio", space_hardware=flavor,
    )  # fmt: skip
    if old is not None:  # only a new Space gets its hardware as it is created
        with hub.api(space, token) as api:
            api.request_space_hardware(space, flavor)
    return url


def _listed(chosen: Iterable[Any]) -> list[Any]:
    return [chosen] if isinstance(chosen, str | Path | Model) else list(chosen)


def _flavor(hardware: str) -> SpaceHardware:
    known = {kind.value: kind for kind in SpaceHardware}
    if (flavor := known.get(_HARDWARE.get(hardware, hardware))) is None:
        raise SentilabError(
            f"There is no hardware {hardware!r}. Choose from {', '.join([*_HARDWARE, *known])}."
        )
    return flavor


def _files(models: list[Model | str | Path], plugins: list[str | Path]) -> dict[str, bytes]:
    """Everything that the Space holds, by its path there."""
    modules, needs = built_in(), distribution.requirements()
    for path, more in map(_find_plugin, plugins):
        if modules.setdefault(path.stem, path).resolve() != path:
            raise SentilabError(f"Two different plugins are called {path.stem}. Rename one.")
        needs += more
    files = {
        "README.md": _README.format(gradio=metadata.version("gradio")).encode(),
        "LICENSE": distribution.licence(),
        "app.py": (paths.ROOT / "app.py").read_bytes(),
        **_under("core", distribution.core()),
    }
    for path in modules.values():
        files |= _under("plugins", distribution.read_module(path))
    bundled = {entry.name: entry.folder for entry in Store().entries() if entry.bundled}
    for model in _loaded([*bundled, *models]):
        for plugin in _plugins_behind(model):
            if _module_of(plugin) not in modules:
                raise SentilabError(
                    f"{model.name} needs the plugin {plugin}. Send it too: --plugin {plugin}."
                )
        # The bundled models learnt from public data, so their row hashes give nothing away.
        folder = bundled.get(model.name)
        own = checkpoint.read_files(folder) if folder else published_files(model)
        files |= _under(f"checkpoints/{model.name}", own)
        needs += registry().model(model.architecture).requires
    files["requirements.txt"] = "".join(f"{need}\n" for need in dict.fromkeys(needs)).encode()
    return files


def _under(folder: str, files: dict[str, bytes]) -> dict[str, bytes]:
    return {f"{folder}/{name}": content for name, content in files.items()}


def _loaded(chosen: list[Model | str | Path]) -> list[Model]:
    sources = dict.fromkeys(chosen)
    models = [source if isinstance(source, Model) else load(source) for source in sources]
    names = [model.name.casefold() for model in models]
    for model in models:
        if not re.fullmatch(r"\w[^/\\]*", model.name):
            raise SentilabError(f"{model.name!r} cannot name a model on a Space. Rename it.")
        if names.count(model.name.casefold()) > 1:
            raise SentilabError(f"Two of the models are called {model.name}. Rename one.")
    return models


def _plugins_in_use() -> list[Plugin]:
    return [plugin for plugin in registry().plugins if not plugin.problem and plugin.name != CORE]


def _module_of(plugin: str) -> str:
    """An installed plugin is named by its entry point, and any other by its module."""
    return next((e.value for e in metadata.entry_points(group="sentilab", name=plugin)), plugin)


def _plugins_behind(model: Model) -> list[str]:
    """Its architecture's, and those of any networks inside it."""
    inside = {type(part).__module__.partition(".")[0] for part in model.network.modules()}
    return [
        plugin.name
        for plugin in _plugins_in_use()
        if model.architecture in plugin.provides or _module_of(plugin.name) in inside
    ]


def _find_plugin(source: str | Path) -> tuple[Path, list[str]]:
    """Its file or folder and, if it was installed, what its package requires."""
    in_use = [plugin.name for plugin in _plugins_in_use()]
    if source not in in_use:  # it may be the name of a model
        source = next((p.name for p in _plugins_in_use() if source in p.provides), source)
    if not isinstance(source, str) or source not in in_use:
        if is_module(path := Path(source).expanduser().resolve()):
            return path, []
        raise SentilabError(
            f"{str(source)!r} is not a .py file, a folder with an __init__.py, or a plugin in "
            f"use. Those are {', '.join(in_use)}."
        )
    if not (module := _module_of(source)).isidentifier():
        raise SentilabError(f"{source} is {module}, and a Space takes only a top-level module.")
    entries = metadata.entry_points(group="sentilab", name=source)
    needs = [need for entry in entries if entry.dist for need in distribution.needs_of(entry.dist)]
    # The Space holds Sentilab as files, and pip must not fetch something else by that name.
    others = [need for need in needs if not re.match(r"sentilab(?![\w.-])", need, re.IGNORECASE)]
    return path_of(module).resolve(), others
