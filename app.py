"""Starts the page from a bare checkout, as a Space does."""

import os
import sys
from pathlib import Path

if os.environ.get("SPACES_ZERO_GPU"):
    import spaces  # noqa: F401 (it must come before torch)

sys.path.insert(0, str(Path(__file__).parent / "core"))

from sentilab.ui import serve

serve()
