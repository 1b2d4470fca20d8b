"""The page."""

from sentilab.ui.server import serve

__all__ = ["serve"]
