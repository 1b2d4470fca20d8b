"""A new plugin: a small installable package that holds a working model and its test."""

import re
from pathlib import Path
from string import Template

from sentilab.errors import SentilabError
from sentilab.plugin.registry import registry

_TEMPLATES = Path(__file__).with_name("template")
_LONGEST_NAME = 30


def new_plugin(name: str, parent: str | Path = ".") -> Path:
    """Write the folder `sentilab-NAME` inside `parent`, with a model called NAME."""
    if not re.fullmatch(r"[a-z][a-z0-9]*([-_][a-z0-9]+)*", name) or len(name) > _LONGEST_NAME:
        raise SentilabError(
            f"{name!r} cannot name a plugin. Start with a letter, and use up to {_LONGEST_NAME} "
            "lower-case letters, digits and single hyphens, as in my-model."
        )
    module, folder = f"sentilab_{name.replace('-', '_')}", Path(parent, f"sentilab-{name}")
    if name in registry().models or module in (plugin.name for plugin in registry().plugins):
        raise SentilabError(f"A model or a plugin is already called {name!r}. Choose another name.")
    files = {
        "pyproject.toml": "pyproject.toml.in",
        "README.md": "README.md.in",
        f"{module}.py": "model.py.in",
        f"test_{module}.py": "test.py.in",
    }
    try:
        folder.mkdir(parents=True)
        for file, template in files.items():
            text = Template((_TEMPLATES / template).read_text(encoding="utf-8"))
            (folder / file).write_text(text.substitute(name=name, module=module), encoding="utf-8")
    except OSError as error:
        raise SentilabError(f"{folder} could not be made: {error.strerror}.") from None
    return folder
