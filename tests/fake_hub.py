"""A stand-in for the Hugging Face Hub on loopback, for the real client to talk to.

with FakeHub(tmp_path) as hub:
    hub.add("owner/name", "train.csv", b"...", repo_type="dataset")
    printed = hub.run("import sentilab; ...")  # in a new process
    hub.serve_this_process(monkeypatch)  # or in this one
    model.push("alice/name", token=hub.sign_up("alice"))
"""

import base64
import hashlib
import json
import os
import re
import subprocess
import sys
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import ClassVar
from urllib.parse import unquote, urlsplit

import yaml

DROP, SILENCE = "drop", "silence"  # for `status`: close the connection, or never answer

ID = r"(?P<id>[^/]+/[^/]+)"
API = rf"/api/(?P<kind>model|dataset|space)s/{ID}"
SITE = rf"/(?:(?P<kind>dataset|space)s/)?{ID}"


@dataclass
class Repo:
    private: bool = False
    hardware: str | None = None
    commits: dict = field(default_factory=dict)  # hash -> {file name: bytes}, the oldest first
    refs: dict = field(default_factory=dict)  # branch or tag -> hash

    @property
    def files(self):
        return self.commits[self.refs["main"]]

    def commit(self, files):
        self.refs["main"] = os.urandom(20).hex()
        self.commits[self.refs["main"]] = files


class FakeHub:
    def __init__(self, home):
        self.home = home
        self.repos = {}  # (repo type, id) -> Repo
        self.users = {}  # token -> (name, role)
        self.large_files = {}  # SHA-256 -> bytes
        self.requests = []  # (method, path, Authorization header)
        self.status = None  # an HTTP status, DROP or SILENCE, to answer with instead
        self.failing = ""  # `status` applies to the paths that hold this
        self.closed = threading.Event()
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self._server.hub = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.stop()

    def stop(self):
        self.closed.set()
        self._server.shutdown()
        self._server.server_close()

    def sign_up(self, name, role="write"):
        """A new token of this user's."""
        token = f"hf_{os.urandom(17).hex()}"
        self.users[token] = name, role
        return token

    def create(self, repo, repo_type="model", **settings):
        if (repo_type, repo) not in self.repos:
            self.repos[repo_type, repo] = Repo(**settings)
            self.repos[repo_type, repo].commit({".gitattributes": b""})
        return self.repos[repo_type, repo]

    def add(self, repo, filename, content, *, repo_type="model", private=False):
        found = self.create(repo, repo_type, private=private)
        found.commit(found.files | {filename: content})

    @property
    def env(self):
        """The environment for a process that uses this Hub. The client reads it on import."""
        return {key: value for key, value in os.environ.items() if not key.startswith("HF_")} | {
            "HF_ENDPOINT": self.url,
            "HF_HOME": str(self.home / "hf-home"),
            "HF_HUB_DISABLE_XET": "1",
            "HF_HUB_DISABLE_TELEMETRY": "1",
            "HF_HUB_DISABLE_PROGRESS_BARS": "1",
            "HF_HUB_DISABLE_UPDATE_CHECK": "1",
            "NO_PROXY": "127.0.0.1",
            "no_proxy": "127.0.0.1",
            "PYTHONUTF8": "1",
        }

    def serve_this_process(self, monkeypatch):
        """Point the imported client here, with an empty cache and no saved login."""
        from huggingface_hub import constants

        for name in ("HF_TOKEN", "HUGGING_FACE_HUB_TOKEN", "SPACE_ID"):
            monkeypatch.delenv(name, raising=False)
        for name in ("NO_PROXY", "no_proxy"):
            monkeypatch.setenv(name, "127.0.0.1")
        for name, value in {
            "ENDPOINT": self.url,
            "HUGGINGFACE_CO_URL_TEMPLATE": self.url + "/{repo_id}/resolve/{revision}/{filename}",
            "HF_HUB_CACHE": str(self.home / "this-process" / "hub"),
            "HF_TOKEN_PATH": str(self.home / "this-process" / "token"),
            "HF_HUB_DISABLE_XET": True,
            "HF_HUB_DISABLE_TELEMETRY": True,
            "HF_HUB_OFFLINE": False,
        }.items():
            monkeypatch.setattr(constants, name, value)

    def run(self, code, timeout=60, python=sys.executable, **env):
        """Run Python code against this Hub in a new process, and return what it prints."""
        done = subprocess.run(
            [python, "-c", code],
            env=self.env | env,
            cwd=self.home,
            capture_output=True,
            encoding="utf-8",
            timeout=timeout,
        )
        assert done.returncode == 0, done.stderr
        return done.stdout


class Refused(Exception):
    def __init__(self, status, code="", message=""):
        self.status = status
        self.headers = {"X-Error-Code": code, "X-Error-Message": message}


class Handler(BaseHTTPRequestHandler):
    def answer(self):
        self.hub, path = self.server.hub, urlsplit(self.path).path
        self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        authorization = self.headers.get("Authorization")
        self.hub.requests.append((self.command, unquote(path), authorization))
        self.user, self.role = self.hub.users.get((authorization or "")[7:], (None, None))
        status = self.hub.status if self.hub.failing in path else None
        if status == SILENCE:
            self.hub.closed.wait()
        if status in (DROP, SILENCE):
            return
        try:
            if status:  # as a careless proxy might, it repeats the credentials
                raise Refused(status, message=f"Refused {authorization}")
            if authorization and not self.user:
                raise Refused(401, message="Invalid credentials in Authorization header")
            for pattern, action in self.ROUTES.items():
                if route := re.fullmatch(pattern, f"{self.command.replace('HEAD', 'GET')} {path}"):
                    action(self, **{k: unquote(v) for k, v in route.groupdict().items() if v})
                    return
            raise Refused(404)
        except Refused as refusal:
            self.reply({}, refusal.status, refusal.headers)

    do_GET = do_HEAD = do_POST = do_PUT = answer

    def repo(self, kind, id, write=False):
        found, owner = self.hub.repos.get((kind, id)), id.partition("/")[0]
        if not found or (found.private and self.user != owner):
            raise Refused(404 if self.user else 401, "RepoNotFound")
        if write and (self.user, self.role) != (owner, "write"):
            raise Refused(403)
        return found

    def revision(self, kind, id, revision):
        repo = self.repo(kind, id)
        if (commit := repo.refs.get(revision, revision)) not in repo.commits:
            raise Refused(404, "RevisionNotFound")
        return commit, repo.commits[commit]

    def url_of(self, kind, id):
        return f"{self.hub.url}/{id}" if kind == "model" else f"{self.hub.url}/{kind}s/{id}"

    def whoami(self):
        if not self.user:
            raise Refused(401)
        auth = {"type": "access_token", "accessToken": {"role": self.role}}
        self.reply({"name": self.user, "type": "user", "orgs": [], "auth": auth})

    def create(self):
        asked = json.loads(self.body)
        kind, id = asked.get("type", "model"), f"{asked['organization']}/{asked['name']}"
        if (self.user, self.role) != (asked["organization"], "write"):
            raise Refused(403)
        status = 409 if (kind, id) in self.hub.repos else 200
        private = asked.get("visibility") == "private"
        self.hub.create(id, kind, private=private, hardware=asked.get("hardware"))
        self.reply({"url": self.url_of(kind, id)}, status)

    def validate(self):
        try:
            yaml.safe_load(json.loads(self.body)["content"].split("\n---\n")[0])
        except yaml.YAMLError as error:
            self.reply({"errors": [{"message": str(error)}]}, 400)
        else:
            self.reply({})

    def info(self, kind, id, revision="main"):
        commit, files = self.revision(kind, id, revision)
        siblings = [{"rfilename": name} for name in files]
        private = self.repo(kind, id).private
        self.reply({"id": id, "sha": commit, "private": private, "siblings": siblings})

    def resolve(self, id, revision, name, kind="model"):
        commit, files = self.revision(kind, id, revision)
        if name not in files:
            raise Refused(404, "EntryNotFound")
        etag = f'"{hashlib.sha1(files[name]).hexdigest()}"'
        self.reply(files[name], headers={"X-Repo-Commit": commit, "ETag": etag})

    def preupload(self, kind, id):
        self.repo(kind, id, write=True)
        files = json.loads(self.body)["files"]
        for file in files:
            is_binary = file["path"].endswith((".safetensors", ".whl"))
            file.update(uploadMode="lfs" if is_binary else "regular", shouldIgnore=False)
        self.reply({"files": files})

    def offer_storage(self, id, kind="model"):
        self.repo(kind, id, write=True)
        objects = json.loads(self.body)["objects"]
        for large in objects:
            large["actions"] = {"upload": {"href": f"{self.hub.url}/storage"}}
        self.reply({"objects": objects})

    def store(self):
        self.hub.large_files[hashlib.sha256(self.body).hexdigest()] = self.body
        self.reply({})

    def commit(self, kind, id):
        repo = self.repo(kind, id, write=True)
        files = dict(repo.files)
        for line in map(json.loads, self.body.splitlines()):
            match line["key"], line["value"]:
                case "file", file:
                    files[file["path"]] = base64.b64decode(file["content"])
                case "lfsFile", file:
                    files[file["path"]] = self.hub.large_files[file["oid"]]
                case "deletedFile", file:
                    del files[file["path"]]
        repo.commit(files)
        commit = repo.refs["main"]
        self.reply({"commitUrl": f"{self.url_of(kind, id)}/commit/{commit}", "commitOid": commit})

    def hardware(self, kind, id):
        self.repo(kind, id, write=True).hardware = json.loads(self.body)["flavor"]
        self.reply({"stage": "BUILDING"})

    ROUTES: ClassVar = {
        "GET /api/whoami-v2": whoami,
        "POST /api/repos/create": create,
        "POST /api/validate-yaml": validate,
        f"GET {API}(?:/revision/(?P<revision>[^/]+))?": info,
        f"POST {API}/preupload/main": preupload,
        f"POST {API}/commit/main": commit,
        f"POST {API}/hardware": hardware,
        f"GET {SITE}/resolve/(?P<revision>[^/]+)/(?P<name>.+)": resolve,
        rf"POST {SITE}\.git/info/lfs/objects/batch": offer_storage,
        "PUT /storage": store,
    }

    def reply(self, body, status=200, headers=None):
        body = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        for name, value in {"Content-Length": str(len(body)), **(headers or {})}.items():
            if value:
                self.send_header(name, value)
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(body)

    def log_message(self, *_):
        pass
