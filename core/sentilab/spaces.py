"""`sentilab.spaces.deploy`, as the manual names it."""

from sentilab.publishing.spaces import deploy

__all__ = ["deploy"]
