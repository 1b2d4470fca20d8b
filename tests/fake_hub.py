"""A stand-in for the Hugging Face Hub on loopback, for the real client to talk to.

with FakeHub(tmp_path) as hub:
    hub.add("owner/name", "train.csv", b"...", repo_type="dataset")
    printed = hub.run("import sentilab; ...")
"""

import hashlib
import json
import os
import re
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urlsplit

COMMIT = "c0ffee" + "0" * 34
FILE = re.compile(r"/(?:(dataset|space)s/)?([^/]+/[^/]+)/resolve/[^/]+/(.+)")
INFO = re.compile(r"/api/(model|dataset|space)s/([^/]+/[^/]+)(?:/revision/[^/]+)?")


class FakeHub:
    def __init__(self, home):
        self.home = home
        self.repos = {}  # (repo type, id) -> {file name: bytes}
        self.requests = []  # (method, path, Authorization header)
        self.status = None  # set it to answer every request with that error
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self._server.hub = self

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.stop()

    def stop(self):
        self._server.shutdown()
        self._server.server_close()

    def add(self, repo, filename, content, *, repo_type="model"):
        self.repos.setdefault((repo_type, repo), {})[filename] = content

    @property
    def env(self):
        """The environment for a process that uses this Hub. The client reads it on import."""
        return {key: value for key, value in os.environ.items() if not key.startswith("HF_")} | {
            "HF_ENDPOINT": f"http://127.0.0.1:{self._server.server_port}",
            "HF_HOME": str(self.home / "hf-home"),
            "HF_HUB_DISABLE_XET": "1",
            "HF_HUB_DISABLE_TELEMETRY": "1",
            "HF_HUB_DISABLE_PROGRESS_BARS": "1",
            "NO_PROXY": "127.0.0.1",
            "no_proxy": "127.0.0.1",
            "PYTHONUTF8": "1",
        }

    def run(self, code, timeout=60, **env):
        """Run Python code against this Hub in a new process, and return what it prints."""
        done = subprocess.run(
            [sys.executable, "-c", code],
            env=self.env | env,
            cwd=self.home,
            capture_output=True,
            encoding="utf-8",
            timeout=timeout,
        )
        assert done.returncode == 0, done.stderr
        return done.stdout


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        hub, path = self.server.hub, unquote(urlsplit(self.path).path)
        hub.requests.append((self.command, path, self.headers.get("Authorization")))
        if hub.status:
            return self.reply(hub.status)
        route = INFO.fullmatch(path) or FILE.fullmatch(path)
        files = route and hub.repos.get((route[1] or "model", route[2]))
        if not files:
            return self.reply(404, headers={"X-Error-Code": "RepoNotFound"})
        if route.re is INFO:
            siblings = [{"rfilename": name} for name in files]
            info = {"id": route[2], "sha": COMMIT, "private": False, "siblings": siblings}
            return self.reply(200, json.dumps(info).encode())
        if route[3] not in files:
            return self.reply(404, headers={"X-Error-Code": "EntryNotFound"})
        content = files[route[3]]
        etag = f'"{hashlib.sha1(content).hexdigest()}"'
        return self.reply(200, content, {"X-Repo-Commit": COMMIT, "ETag": etag})

    def do_HEAD(self):
        self.do_GET()

    def reply(self, status, body=b"{}", headers=None):
        self.send_response(status)
        for name, value in {"Content-Length": str(len(body)), **(headers or {})}.items():
            self.send_header(name, value)
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(body)

    def log_message(self, *_):
        pass
