import os
from pathlib import Path

import pytest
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


def need(found, reason):
    """Skip for want of something, except in CI, where it must be there."""
    if not found:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


@pytest.fixture(scope="session")
def shared_data():
    beside = Path(__file__).parents[2] / "shared" / "data"
    folder = Path(os.environ.get("SENTILAB_TEST_DATA", beside))
    need(folder.is_dir(), "real data is missing: name its folder in SENTILAB_TEST_DATA")
    return folder


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("SENTILAB_HOME", str(tmp_path / "home"))
    return tmp_path / "home"
