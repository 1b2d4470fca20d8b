"""For the authors of plugins: a package to start from, and the checks that every model passes."""

from sentilab.authoring.conformance import Finding, check
from sentilab.authoring.scaffold import new_plugin

__all__ = ["Finding", "check", "new_plugin"]
