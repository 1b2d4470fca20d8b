"""Where plugins are looked for, and how one is imported from a folder."""

import importlib.util
import sys
import tomllib
from collections.abc import Callable, Iterator
from functools import partial
from importlib import import_module, metadata
from pathlib import Path
from types import ModuleType

from sentilab import paths
from sentilab.errors import SentilabError

CORE = "sentilab.defaults"
Source = tuple[str, Callable[[], ModuleType]]  # a plugin's name, and what imports it


def sources(user_folder: Path) -> Iterator[Source]:
    """The core, a checkout's plugins, installed ones, then the user's; each group by name."""
    yield CORE, partial(import_module, CORE)
    yield from _in_folder(paths.BUNDLED_PLUGINS)
    for entry in sorted(metadata.entry_points(group="sentilab"), key=lambda entry: entry.name):
        yield entry.name, entry.load
    yield from _in_folder(user_folder)


def built_in() -> dict[str, Path]:
    """The built-in plugins: each one's file or folder, by its module's name."""
    if paths.IS_INSTALLED:
        entries = metadata.distribution("sentilab").entry_points.select(group="sentilab")
        return {entry.module: path_of(entry.module) for entry in entries}
    found = {path.stem: path for path in modules_in(paths.BUNDLED_PLUGINS)}
    if not (project := paths.ROOT / "pyproject.toml").is_file():
        return found  # a Space, which holds only those that were chosen for it
    # A plugin that the user has dropped beside them is theirs, and must not be published unasked.
    entries = tomllib.loads(project.read_text(encoding="utf-8"))["project"]["entry-points"]
    return {name: path for name, path in found.items() if name in entries["sentilab"].values()}


def path_of(module: str) -> Path:
    """The file or the folder of a top-level module."""
    file = Path(import_module(module).__file__ or "")
    return file.parent if file.name == "__init__.py" else file


def is_module(path: Path) -> bool:
    return (path / "__init__.py").is_file() or (path.suffix == ".py" and path.is_file())


def modules_in(folder: Path) -> list[Path]:
    """The files and package folders that count as plugins, by name."""
    return sorted(filter(is_module, folder.glob("[!._]*")))


def _in_folder(folder: Path) -> Iterator[Source]:
    for path in modules_in(folder):
        file = path / "__init__.py" if path.is_dir() else path
        yield path.stem, partial(_import_file, path.stem, file)


def _import_file(name: str, file: Path) -> ModuleType:
    if "." in name:
        raise SentilabError("Python cannot import a name with a dot in it. Rename the file.")
    if found := importlib.util.find_spec(name):
        if not found.has_location or _code(Path(str(found.origin))) != _code(file):
            raise SentilabError(f"A different module is already called {name!r}. Rename this one.")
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


def _code(file: Path) -> list[bytes]:
    """A module's or a package's source, by which an installed copy of it is recognised."""
    files = sorted(file.parent.rglob("*.py")) if file.name == "__init__.py" else [file]
    return [path.read_bytes() for path in files]
