"""The real page, served by a process of its own."""

import os
import re
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

ROOT = Path(__file__).parents[1]


@contextmanager
def serving(home, command=(sys.executable, ROOT / "app.py"), cwd=ROOT, env=None):
    """The page's address, once it answers. Its log, beside `home`, must hold no traceback."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    log = home.with_suffix(".log")
    own = {"SENTILAB_HOME": str(home), "GRADIO_SERVER_PORT": str(port), "PYTHONUNBUFFERED": "1"}
    with log.open("wb") as output:
        server = subprocess.Popen(
            command, cwd=cwd, env=dict(env or os.environ) | own, stdout=output, stderr=output
        )
    try:
        deadline = time.monotonic() + 180
        while "Running on" not in log.read_text():
            assert server.poll() is None and time.monotonic() < deadline, log.read_text()
            time.sleep(0.1)
        yield f"http://127.0.0.1:{port}/"
    finally:
        server.kill()
        server.wait()
    # Gradio leaves event loops open, which complain if they are collected after their sockets.
    printed = re.sub(r"in: <function BaseEventLoop.__del__.*\nTraceback", "", log.read_text())
    assert "Traceback" not in printed, printed
