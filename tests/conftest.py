import os
import signal
import sys
from dataclasses import dataclass
from importlib.util import find_spec
from io import BytesIO, TextIOWrapper
from json import loads
from pathlib import Path

import pytest

if find_spec("hypothesis"):  # the GPU tests run without it
    from hypothesis import HealthCheck, settings

    settings.register_profile(
        "quick",
        derandomize=True,
        deadline=None,
        max_examples=40,
        database=None,
        suppress_health_check=list(HealthCheck),
    )
    settings.load_profile("quick")

# A shell's background job ignores Ctrl-C, and would pass that on to the processes that tests stop.
signal.signal(signal.SIGINT, signal.default_int_handler)


def need(found, reason):
    """Skip for want of something, except in CI, where it must be there."""
    if not found:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


@pytest.fixture(scope="session")
def shared_data():
    """The benchmarks' data, which is no part of the project, so a clone may well lack it."""
    beside = Path(__file__).parents[2] / "shared" / "data"
    folder = Path(os.environ.get("SENTILAB_TEST_DATA", beside))
    if not folder.is_dir():
        pytest.skip("real data is missing: name its folder in SENTILAB_TEST_DATA")
    return folder


@pytest.fixture(scope="session", autouse=True)
def _never_the_users_home(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SENTILAB_HOME", str(tmp_path_factory.mktemp("home")))
        yield


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("SENTILAB_HOME", str(tmp_path / "home"))
    return tmp_path / "home"


@dataclass
class Ran:
    code: int
    out: str
    err: str

    @property
    def json(self):
        assert self.code == 0, self.err
        return loads(self.out)


@pytest.fixture
def run(capsys, monkeypatch):
    """The `sentilab` command, in this process: `run("predict", "good", "--json").json`."""
    from sentilab.cli import main

    def run(*arguments, stdin=b""):
        monkeypatch.setenv("COLUMNS", "200")
        monkeypatch.setattr(sys, "stdin", TextIOWrapper(BytesIO(stdin)))
        capsys.readouterr()
        with pytest.raises(SystemExit) as ended:
            main(list(map(str, arguments)))
        return Ran(ended.value.code or 0, *capsys.readouterr())

    return run
