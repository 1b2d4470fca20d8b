"""Plugins for tests: dropped into a home folder, or generated and installed with pip."""

import subprocess
import sys
from itertools import count
from textwrap import dedent

from sentilab.authoring import new_plugin

_numbers = count()


def drop(home, source):
    """Put a single-file plugin into the home folder, and return its name, which is new."""
    name = f"dropped_{next(_numbers):04}"  # Python keeps a module for the life of the process
    (home / "plugins").mkdir(parents=True, exist_ok=True)
    (home / "plugins" / f"{name}.py").write_text(dedent(source), encoding="utf-8")
    return name


def pip_install(package, target):
    """Install offline into a folder of its own, and return that folder."""
    offline = ["--no-index", "--no-deps", "--no-build-isolation", "--disable-pip-version-check"]
    command = [sys.executable, "-m", "pip", "install", "-q", *offline, "--target", target, package]
    subprocess.run(command, check=True)
    return target


def installed_plugin(name, scratch):
    """A folder for PYTHONPATH, holding a generated and pip-installed plugin with the model NAME."""
    return pip_install(new_plugin(name, scratch), scratch / "site-packages")
