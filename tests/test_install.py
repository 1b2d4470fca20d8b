"""Installed either way, Sentilab runs its page with the bundled models from an empty folder."""

import os
import shutil
import site
import subprocess
import sys
import venv

import pytest
from gradio_client import Client

from serving import ROOT, serving


def call(*command, cwd=None):
    done = subprocess.run(command, cwd=cwd, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def wheel(folder):
    call(sys.executable, "-m", "build", "--wheel", "--no-isolation", "--outdir", folder, ROOT)
    return next(folder.glob("*.whl"))


def repository(folder):
    """What git tracks or would track, as it stands on disk."""
    listed = call("git", "ls-files", "--cached", "--others", "--exclude-standard", cwd=ROOT)
    for name in filter(lambda name: (ROOT / name).is_file(), listed.splitlines()):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / name, folder / name)
    call("git", "init", cwd=folder)
    call("git", "add", ".", cwd=folder)
    call("git", "-c", "user.name=-t", "-c", "user.email=t@example.com", "commit", "-m.", cwd=folder)
    return f"git+{folder.as_uri()}"


@pytest.mark.parametrize("source", [wheel, repository])
def test_an_installed_copy_serves_the_page(source, tmp_path):
    (empty := tmp_path / "empty").mkdir()
    venv.create(tmp_path / "venv")
    python = tmp_path / "venv" / ("Scripts" if os.name == "nt" else "bin") / "python"
    # The dependencies are borrowed by path, which leaves out this checkout's editable install.
    own = call(python, "-c", "import site; print(site.getsitepackages()[-1])").strip()
    pip = sys.executable, "-m", "pip", "install", "--no-deps", "--no-index", "--no-build-isolation"
    call(*pip, "--target", own, source(tmp_path / "source"))
    (tmp_path / own / "borrowed.pth").write_text("\n".join(site.getsitepackages()))

    assert call(python, "-c", "import sentilab; print(sentilab.__file__)", cwd=empty).startswith(
        own
    )
    command = python, os.path.join(own, "bin", "sentilab"), "serve", "--no-browser"  # noqa: PTH118
    with serving(tmp_path / "home", command, cwd=empty) as url:
        client = Client(url, verbose=False)
        for model, text in (
            ("sakcnn-en", "A wonderful film."),
            ("textcnn-zh", "房间很干净，服务很好"),
        ):
            assert client.predict(text, model, api_name="/explain")["label"] == "positive"
