"""Training as a background job, which outlives the page that started it."""

import logging
import queue
import threading
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import Any, Literal

from filelock import BaseFileLock, FileLock, Timeout
from pydantic import BaseModel, ValidationError

from sentilab.data import Dataset
from sentilab.errors import SentilabError, Stopped
from sentilab.nn import devices
from sentilab.registry import registry
from sentilab.specs import Epoch, Progress
from sentilab.store import Store
from sentilab.trainer import train

State = Literal["queued", "running", "finished", "stopped", "failed", "interrupted"]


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
    message: str = ""  # the result, or why there is none

    @property
    def is_active(self) -> bool:
        return self.state in ("queued", "running")


class Runs:
    """Trains one model at a time. A run's lock file shows other processes that it is alive."""

    def __init__(self) -> None:
        self._folder = Store().home / "runs"
        self._queue: queue.SimpleQueue[Callable[[], None]] = queue.SimpleQueue()
        self._live: dict[str, tuple[Run, threading.Event]] = {}
        threading.Thread(target=self._work, name="sentilab-training", daemon=True).start()

    def start(
        self,
        settings: Mapping[str, Mapping[str, Any]],
        data: Dataset,
        *,
        name: str = "",
        preset: str = "default",
        device: str = "auto",
        **options: Any,
    ) -> str:
        """Queue each model with its settings, and return the job's id. A mistake queues nothing."""
        if not settings:
            raise SentilabError("Choose at least one model to train.")
        names = {
            model: f"{name}-{model}" if name and len(settings) > 1 else name for model in settings
        }
        for model, own in settings.items():
            registry().model(model).configure(preset, **own)
            if name:
                Store().new_folder(names[model])
        described = devices.describe(devices.choose(device))
        job = f"{datetime.now(UTC):%Y%m%d-%H%M%S-%f}"
        self._folder.mkdir(parents=True, exist_ok=True)
        for number, (model, own) in enumerate(settings.items()):
            run = Run(
                id=f"{job}-{number:02}", job=job, model=model, data=data.name, device=described
            )
            lock = self._lock(run)
            lock.acquire()
            self._live[run.id] = run, threading.Event()
            self._write(run)
            keywords = {"preset": preset, "device": device, **options, **own}
            self._queue.put(partial(self._train, run, lock, data, names[model], keywords))
        return job

    def stop(self, job: str) -> None:
        for run, stop in list(self._live.values()):
            if run.job == job:
                stop.set()

    def of_job(self, job: str) -> list[Run]:
        return self._read(path for path in self._files() if path.stem.rpartition("-")[0] == job)

    def latest(self, count: int = 20) -> list[Run]:
        """The newest first."""
        return self._read(self._files()[::-1][:count])

    def _work(self) -> None:
        while True:
            self._queue.get()()

    def _train(
        self, run: Run, lock: BaseFileLock, data: Dataset, name: str, keywords: dict[str, Any]
    ) -> None:
        _, stop = self._live[run.id]
        try:
            if stop.is_set():
                raise Stopped("It was stopped before it began.")
            run.state = "running"
            model = train(run.model, data, progress=partial(self._note, run), stop=stop, **keywords)
            # A name that was free at the start may be taken by now, and the model must not be lost.
            model.name = Store().free_name(name or model.name)
            model.save()
            run.saved_as, run.message = model.name, model.training.summary
            run.state = "stopped" if model.training.stopped_early else "finished"
        except Stopped as error:
            run.message, run.state = str(error), "stopped"
        except SentilabError as error:
            run.message, run.state = str(error), "failed"
        except Exception as error:  # a plugin's fault must not end the queue
            logging.getLogger("sentilab").exception("Training %s failed", run.model)
            run.message, run.state = f"{type(error).__name__}: {error}", "failed"
        self._write(run)
        del self._live[run.id]
        lock.release()

    def _note(self, run: Run, event: Progress) -> None:
        if event.note:
            run.notes.append(event.note)
            return
        run.epochs_done, run.epochs_planned = event.epochs_done, event.epochs
        if event.epoch:
            run.epochs.append(event.epoch)
            self._write(run)
        elif event.loss is not None:
            run.seconds_left = event.seconds_left
            run.losses.append((event.epochs_done, event.loss))

    def _files(self) -> list[Path]:
        return sorted(self._folder.glob("*.json"))

    def _read(self, files: Iterable[Path]) -> list[Run]:
        runs = []
        for path in files:
            if live := self._live.get(path.stem):
                runs.append(live[0].model_copy(deep=True))
                continue
            with suppress(OSError, ValidationError):  # one unreadable file hides no other run
                run = Run.model_validate_json(path.read_bytes())
                if run.is_active:
                    with suppress(Timeout), self._lock(run):
                        run = Run.model_validate_json(path.read_bytes())
                        if run.is_active:
                            run.state, run.message = (
                                "interrupted",
                                "Sentilab was closed during this run.",
                            )
                runs.append(run)
        return runs

    def _lock(self, run: Run) -> BaseFileLock:
        return FileLock(self._folder / f"{run.id}.lock", timeout=0, thread_local=False)

    def _write(self, run: Run) -> None:
        draft = self._folder / f"{run.id}.draft"
        with suppress(OSError):  # a full disk is reported when the model is saved
            draft.write_text(run.model_dump_json(), encoding="utf-8")
            draft.replace(draft.with_suffix(".json"))
