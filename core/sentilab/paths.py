"""Where things live on disk."""

import os
from pathlib import Path

import platformdirs

_PACKAGE = Path(__file__).parent
# A checkout keeps `checkpoints/` and `plugins/` beside `core/`; a wheel keeps its checkpoints
# inside the package, and its plugins are found through entry points.
_ROOT = _PACKAGE.parents[1] if _PACKAGE.parent.name == "core" else _PACKAGE
BUNDLED_CHECKPOINTS = _ROOT / "checkpoints"
BUNDLED_PLUGINS = _ROOT / "plugins"


def home() -> Path:
    """The folder that holds the user's models, runs and plugins."""
    folder = os.environ.get("SENTILAB_HOME") or platformdirs.user_data_dir("sentilab")
    return Path(folder).expanduser()
