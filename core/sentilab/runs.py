"""Training as a background job, which outlives the page that started it."""

import contextvars
import logging
import queue
import threading
import time
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import cache, partial
from pathlib import Path
from typing import Any, Literal

import numpy as np
from filelock import BaseFileLock, FileLock, Timeout
from pydantic import BaseModel, ValidationError

from sentilab.comparing.verdict import Entry, verdict
from sentilab.data import Dataset, write_rows
from sentilab.errors import SentilabError, Stopped
from sentilab.model import Model
from sentilab.registry import registry
from sentilab.spaces import zero_gpu
from sentilab.specs import Epoch, Progress
from sentilab.store import Store

State = Literal["queued", "running", "finished", "stopped", "failed", "interrupted"]

_NEVER_BEGUN = "It was stopped before it began."


class Run(BaseModel):
    """One model's training, as kept in the home folder."""

    format_version: int = 1
    id: str
    job: str  # shared by the runs that were started together
    model: str
    data: str
    device: str
    state: State = "queued"
    notes: list[str] = []
    epochs_done: float = 0
    epochs_planned: int = 0
    seconds_left: float | None = None
    losses: list[tuple[float, float]] = []  # (epochs done, training loss)
    epochs: list[Epoch] = []
    saved_as: str | None = None
    accuracy: float | None = None  # of the saved model, on its validation rows
    f1: float | None = None
    message: str = ""  # the result, or why there is none
    push_note: str = ""
    verdict: str = ""  # on the job's models so far

    @property
    def is_active(self) -> bool:
        return self.state in ("queued", "running")


@dataclass
class _Job:
    """What the runs that were started together share."""

    data: Dataset
    push: Callable[[Model], str] | None
    most_seconds: float | None
    stop: threading.Event = field(default_factory=threading.Event)
    entries: dict[str, list[Entry]] = field(default_factory=dict)  # by their validation rows


_live: dict[Path, tuple[Run, _Job]] = {}  # by the run's file, for every home in this process


def waiting() -> int:
    """How many runs are queued or running, in all homes."""
    return len(_live)


def stop_all(seconds: float) -> None:
    """Stop every run, and give them this long to save their best epochs."""
    for _, job in list(_live.values()):
        job.stop.set()
    deadline = time.monotonic() + seconds
    while _live and time.monotonic() < deadline:
        time.sleep(0.05)


class Runs:
    """A home's runs. One model trains at a time, and a lock file shows that its run is alive."""

    def __init__(self, store: Store | None = None) -> None:
        self._store = store or Store()
        self._folder = self._store.home / "runs"

    def start(
        self,
        settings: Mapping[str, Mapping[str, Any]],
        data: Dataset,
        *,
        name: str = "",
        preset: str = "default",
        device: str = "auto",
        push: Callable[[Model], str] | None = None,
        most_seconds: float | None = None,
        **options: Any,
    ) -> str:
        """Queue each model with its settings, and return the job's id. A mistake queues nothing.

        `push` gets each saved model and gives its URL. Other options go to `sentilab.train`.
        """
        if not settings:
            raise SentilabError("Choose at least one model to train.")
        names = {m: f"{name}-{m}" if name and len(settings) > 1 else name for m in settings}
        for model, own in settings.items():
            registry().model(model).configure(preset, **own)
            if name:
                self._store.new_folder(names[model])
        where = zero_gpu.describe(device)
        key, job = f"{datetime.now(UTC):%Y%m%d-%H%M%S-%f}", _Job(data, push, most_seconds)
        try:
            self._folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise SentilabError(f"The run could not be kept on disk: {error.strerror}.") from None
        for old in self._folder.glob("*.jsonl"):
            old.unlink(missing_ok=True)
        for number, (model, own) in enumerate(settings.items()):
            run = Run(id=f"{key}-{number:02}", job=key, model=model, data=data.name, device=where)
            lock = self._lock(run)
            lock.acquire()
            _live[self._file(run)] = run, job
            self._write(run)
            keywords = {"preset": preset, "device": device, **options, **own}
            # ZeroGPU reads whose quota to spend from the request's context.
            context = contextvars.copy_context()
            _queue().put(partial(context.run, self._work, run, job, lock, names[model], keywords))
        return key

    def stop(self, job: str) -> None:
        for file, (run, shared) in list(_live.items()):
            if file.parent == self._folder and run.job == job:
                shared.stop.set()
                if run.state == "queued":
                    run.state, run.message = "stopped", _NEVER_BEGUN

    def of_job(self, job: str) -> list[Run]:
        return self._read(path for path in self._files() if _job_of(path) == job)

    def current(self) -> list[Run]:
        """The runs of the newest job."""
        files = self._files()
        return self.of_job(_job_of(files[-1])) if files else []

    def held_out(self, run: Run) -> Path:
        """A file of its validation rows, which is kept until the next job starts."""
        return self._file(run).with_suffix(".jsonl")

    def _work(
        self, run: Run, job: _Job, lock: BaseFileLock, name: str, keywords: dict[str, Any]
    ) -> None:
        try:
            if job.stop.is_set():
                raise Stopped(_NEVER_BEGUN)
            run.state = "running"
            run.state = self._train(run, job, name, keywords)
        except Stopped as error:
            run.message, run.state = str(error), "stopped"
        except SentilabError as error:
            run.message, run.state = str(error), "failed"
        except (Exception, SystemExit) as error:  # a plugin's fault must not end the queue
            logging.getLogger("sentilab").exception("Training %s failed", run.model)
            run.message, run.state = f"{type(error).__name__}: {error}", "failed"
        self._write(run)
        lock.release()
        del _live[self._file(run)]

    def _train(self, run: Run, job: _Job, name: str, keywords: dict[str, Any]) -> State:
        started = time.monotonic()

        def note(event: Progress) -> None:
            self._note(run, event)
            overdue = job.most_seconds and time.monotonic() - started > job.most_seconds
            if overdue and not job.stop.is_set():
                run.notes.append(f"It reached this page's limit of {job.most_seconds:.0f} s.")
                job.stop.set()

        model = zero_gpu.train(run.model, job.data, progress=note, stop=job.stop, **keywords)
        self._store.keep(model, name)
        run.saved_as, run.message = model.name, model.training.summary
        run.device = model.training.device
        run.accuracy, run.f1 = model.training.accuracy, model.training.f1
        held_out = job.data.select(np.isin(job.data.text_hashes, model.rows.validation))
        if len(held_out):
            run.verdict = _judge(job, model, held_out)
            self._keep_held_out(run, held_out)
        if job.push:
            try:
                run.push_note = f"Pushed to {job.push(model)}"
            except SentilabError as error:
                run.push_note = f"{error} The model is saved: push it from the Models tab."
        return "stopped" if model.training.stopped_early else "finished"

    def _keep_held_out(self, run: Run, rows: Dataset) -> None:
        cells = zip(rows.texts, rows.labels, *rows.columns.values(), strict=True)
        with suppress(SentilabError):  # the model is saved, and that is what matters
            write_rows(self.held_out(run), ["text", "label", *rows.columns], cells)

    def _note(self, run: Run, event: Progress) -> None:
        if event.note:
            run.notes.append(event.note)
            return
        run.epochs_done, run.epochs_planned = event.epochs_done, event.epochs
        run.seconds_left = event.seconds_left
        if event.epoch:
            run.epochs.append(event.epoch)
            self._write(run)
        elif event.loss is not None:
            run.losses.append((event.epochs_done, event.loss))

    def _files(self) -> list[Path]:
        return sorted(self._folder.glob("*.json"))

    def _file(self, run: Run) -> Path:
        return self._folder / f"{run.id}.json"

    def _read(self, files: Iterable[Path]) -> list[Run]:
        runs = []
        for path in files:
            if live := _live.get(path):
                runs.append(live[0].model_copy(deep=True))
                continue
            with suppress(OSError, ValidationError):  # one unreadable file hides no other run
                run = Run.model_validate_json(path.read_bytes())
                if run.is_active:
                    with suppress(Timeout), self._lock(run):
                        run = Run.model_validate_json(path.read_bytes())
                        if run.is_active:
                            run.state = "interrupted"
                            run.message = "Sentilab was closed during this run."
                runs.append(run)
        return runs

    def _lock(self, run: Run) -> BaseFileLock:
        return FileLock(self._file(run).with_suffix(".lock"), timeout=0, thread_local=False)

    def _write(self, run: Run) -> None:
        draft = self._file(run).with_suffix(".draft")
        with suppress(OSError):  # a full disk is reported when the model is saved
            draft.write_text(run.model_dump_json(), encoding="utf-8")
            draft.replace(self._file(run))


def _job_of(file: Path) -> str:
    return file.stem.rpartition("-")[0]


def _judge(job: _Job, model: Model, rows: Dataset) -> str:
    """The verdict on the job's models that share this one's validation rows, if any do."""
    right = np.array(model.answer(rows.texts).labels, object) == rows.labels
    rivals = job.entries.setdefault(rows.fingerprint, [])
    rivals.append(Entry(model.name, model.training.seconds, right))
    return verdict(rivals).reading if len(rivals) > 1 else ""


@cache
def _queue() -> queue.SimpleQueue[Callable[[], None]]:
    tasks: queue.SimpleQueue[Callable[[], None]] = queue.SimpleQueue()

    def work() -> None:
        while True:
            tasks.get()()

    threading.Thread(target=work, name="sentilab-training", daemon=True).start()
    return tasks
