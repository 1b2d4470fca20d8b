"""Where things live on disk."""

import os
from pathlib import Path

import platformdirs

PACKAGE = Path(__file__).parent
# A checkout keeps `checkpoints/` and `plugins/` beside `core/`; a wheel keeps its checkpoints
# inside the package, and its plugins are found through entry points.
ROOT = PACKAGE.parents[1] if PACKAGE.parent.name == "core" else PACKAGE
IS_INSTALLED = ROOT == PACKAGE  # else a checkout or a Space, which has no package metadata
BUNDLED_CHECKPOINTS = ROOT / "checkpoints"
BUNDLED_PLUGINS = ROOT / "plugins"


def home() -> Path:
    """The folder that holds the user's models, runs and plugins."""
    folder = os.environ.get("SENTILAB_HOME") or platformdirs.user_data_dir("sentilab")
    return Path(folder).expanduser()
