"""Whose files and models a request may reach: the owner's, or one visitor's."""

import hashlib
import ipaddress
import math
import os
import shutil
import tempfile
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple, Self
from urllib.parse import urlsplit

import gradio as gr
from filelock import FileLock

import sentilab
from sentilab import checkpoint
from sentilab.checkpoint import Store
from sentilab.errors import SentilabError
from sentilab.model import Model
from sentilab.model.default import DefaultModel
from sentilab.runs import Runs
from sentilab.ui import caps

GENERAL = "-general"  # ends the names of the models that are ticked at first
_PROXY_HEADERS = ("forwarded", "x-forwarded-for", "x-forwarded-host", "x-real-ip")
_loading = threading.Lock()


@dataclass(frozen=True)
class Workspace:
    store: Store
    is_visitor: bool
    scratch: Path  # the server's, for files on their way to a download
    is_known: bool = True  # false for a visitor whose browser has sent no key

    @property
    def runs(self) -> Runs:
        return Runs(self.store)

    def names(self) -> list[str]:
        folders = self.store.folders().items()
        return [name for name, folder in folders if _is_readable(folder, _saved_at(folder))]

    def folder(self, name: str) -> Path:
        """Only names are looked up, so that a request can never name a path."""
        if (folder := self.store.folders().get(name)) is None:
            raise SentilabError(
                f"There is no model {name!r}. Choose from {', '.join(self.names())}."
            )
        return folder

    def model(self, name: str) -> Model:
        """With no name, the default one."""
        folder = self.folder(name) if name else None
        with _loading:
            return _load(folder, folder and _saved_at(folder))

    def models(self, names: Sequence[str] | None) -> list[Model]:
        if not names:
            raise SentilabError("Choose at least one model.")
        if self.is_visitor:
            caps.check_models(len(names))
        return [self.model(name) for name in dict.fromkeys(names)]

    def readers(self, names: Sequence[str] | None, texts: list[str]) -> list[Model]:
        """These models. Those that are ticked at first give way to one for the texts' language."""
        models = self.models(names)
        if not all(name.endswith(GENERAL) for name in names or ()):
            return models
        default = self.model("")
        assert isinstance(default, DefaultModel)
        return models if (reader := default.for_texts(texts)) is default else [reader]

    def usable_models(self) -> Iterator[Model]:
        """As many as fit in memory. One that does not load must not hide the others."""
        for name in self.names()[: caps.LOADED_MODELS]:
            with suppress(SentilabError):
                yield self.model(name)

    def check_texts(self, texts: Sequence[str]) -> None:
        if self.is_visitor:
            caps.check_texts(texts)

    def check_room(self, models: int = 1) -> None:
        """Before anything is added to the home."""
        if not self.is_visitor:
            return
        if not self.is_known:
            raise SentilabError("This page keeps your models by a key in your browser. Reload it.")
        if sum(not entry.bundled for entry in self.store.entries()) + models > caps.MODELS_KEPT:
            raise caps.refuse(f"{caps.MODELS_KEPT} models of your own, so delete one")
        if _usage(self.store.home.parent).size > caps.DISK_BYTES:
            raise SentilabError("This shared page is full. Try again in a few hours.")

    def download(self, name: str) -> Path:
        """Where to write a file that the page will offer."""
        return Path(tempfile.mkdtemp(dir=self.scratch), name)

    def archive(self, name: str) -> Path:
        """A model as a zip file, which is made once for as long as downloads are kept."""
        folder = self.folder(name)
        digest = hashlib.sha256(ascii((folder, _saved_at(folder))).encode()).hexdigest()
        if not (archive := self.scratch / digest / f"{name}.zip").exists():
            archive.parent.mkdir(exist_ok=True)
            checkpoint.pack(folder, archive)
        return archive


class Workspaces:
    """Hands out workspaces, and deletes the homes and files that have had their time."""

    def __init__(self, public: bool) -> None:
        self._is_public = self._has_visitors = public
        self._owner = Store()
        self._homes = self._owner.home / "visitors"
        self._temporary = Path(tempfile.mkdtemp(prefix="sentilab-"))
        self._lock = FileLock(self._temporary / "lock", thread_local=False)  # held while it serves
        self._lock.acquire()
        # Gradio serves whatever lies in its cache: the uploads, and its copies of the downloads.
        self.cache, self._scratch = self._temporary / "cache", self._temporary / "scratch"
        for folder in self.cache, self._scratch:
            folder.mkdir()
        self._closed = threading.Event()

    def __enter__(self) -> Self:
        _delete_abandoned(self._temporary.parent)
        threading.Thread(target=self._keep_sweeping, daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self._closed.set()
        self._lock.release()
        shutil.rmtree(self._temporary, ignore_errors=True)

    def admit(self, headers: Mapping[str, str]) -> bool:
        """Note a request's arrival, and say whether it is a visitor's."""
        is_visitor = self._is_public or not _is_local(headers)
        self._has_visitors |= is_visitor
        return is_visitor

    def of(self, request: gr.Request | None, key: object = None) -> Workspace:
        """`key` is the secret that a visitor's browser keeps."""
        if request and not self.admit(request.headers):
            return Workspace(self._owner, False, self._scratch)
        is_known = isinstance(key, str) and len(key) >= 32
        home = self._homes / hashlib.sha256(ascii(key if is_known else None).encode()).hexdigest()
        if home.is_dir():
            home.touch()
        return Workspace(Store(home), True, self._scratch, is_known)

    def sweep(self) -> None:
        expired = time.time() - caps.KEPT_SECONDS
        for home in self._homes.glob("*"):
            with suppress(OSError):
                if home.stat().st_mtime < expired:
                    shutil.rmtree(home)
        room = caps.FILE_BYTES if self._has_visitors else math.inf
        for usage in sorted(map(_usage, self._temporary.glob("*/*")), reverse=True):
            room -= usage.size
            if usage.changed_at < expired or room < 0:
                with suppress(OSError):
                    shutil.rmtree(usage.path) if usage.path.is_dir() else usage.path.unlink()

    def _keep_sweeping(self) -> None:
        self.sweep()
        while not self._closed.wait(caps.SWEEP_SECONDS):
            self.sweep()


def _delete_abandoned(temporary: Path) -> None:
    """The files of servers that were killed. A running one takes its lock before it has a cache."""
    for cache in temporary.glob("sentilab-*/cache"):
        with suppress(OSError):  # the lock is held, or the folder is another user's
            if (lock := cache.with_name("lock")).exists():
                with FileLock(lock, timeout=0):
                    pass
                shutil.rmtree(cache.parent)


class _Usage(NamedTuple):
    changed_at: float
    size: int
    path: Path


def _usage(path: Path) -> _Usage:
    """Of a file or a whole folder, whose files other requests may move meanwhile."""
    changed_at, size = 0.0, 0
    below = (Path(folder, name) for folder, _, names in os.walk(path) for name in names)
    for part in path, *below:
        with suppress(OSError):
            facts = part.stat()
            changed_at, size = max(changed_at, facts.st_mtime), size + facts.st_size
    return _Usage(changed_at, size, path)


def is_loopback(host: str) -> bool:
    with suppress(ValueError):
        return ipaddress.ip_address(host.strip("[]")).is_loopback
    return host == "localhost"


def _is_local(headers: Mapping[str, str]) -> bool:
    """A proxy, a tunnel or a web page that rebinds its name also reaches loopback from afar."""
    host = urlsplit(f"//{headers.get('host', '')}").hostname or ""
    return is_loopback(host) and not any(header in headers for header in _PROXY_HEADERS)


def _saved_at(folder: Path) -> int:
    try:
        return max(file.stat().st_mtime_ns for file in (folder, folder / checkpoint.MANIFEST))
    except OSError:  # it has just been deleted
        return 0


@lru_cache(4096)
def _is_readable(folder: Path, _version: int) -> bool:
    with suppress(SentilabError):
        return bool(checkpoint.read_manifest(folder))
    return False


@lru_cache(caps.LOADED_MODELS)
def _load(folder: Path | None, _version: object) -> Model:
    model = sentilab.load(folder)
    model.answer(["."])  # builds its look-up tables, which the time shown for an answer leaves out
    return model
