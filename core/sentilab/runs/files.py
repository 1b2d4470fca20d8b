"""The record of a run, and the folder that keeps the records."""

import re
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, Self

from filelock import BaseFileLock, FileLock, Timeout
from pydantic import BaseModel, ValidationError, model_validator

from sentilab.data import Dataset, read_file, write_rows
from sentilab.errors import SentilabError
from sentilab.plugin import Epoch

State = Literal["queued", "running", "finished", "stopped", "failed", "interrupted"]

JOBS_KEPT = 20


class Run(BaseModel):
    """One model's training."""

    format_version: int = 1
    id: str  # the job, a hyphen and a number
    job: str  # the start time, shared by the runs that were started together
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
    validation_rows: int = 0
    message: str = ""  # the result, or why there is none
    push_note: str = ""
    verdict: str = ""  # on the job's models so far

    @model_validator(mode="after")
    def _count_rows(self) -> Self:
        """Older files give the number of validation rows only in their message."""
        if not self.validation_rows and (said := re.search(r"(\d[\d,]*) validation", self.message)):
            self.validation_rows = int(said[1].replace(",", ""))
        return self

    @property
    def is_active(self) -> bool:
        return self.state in ("queued", "running")


@dataclass(frozen=True)
class RunFiles:
    """For each run: ID.json, its validation rows in ID.jsonl, and ID.lock, held while it lives."""

    folder: Path

    def jobs(self) -> list[str]:
        """The oldest first."""
        return sorted({file.stem.rpartition("-")[0] for file in self.folder.glob("*.json")})

    def read(self, job: str) -> list[Run]:
        runs = []
        for file in sorted(self.folder.glob(f"{job}-*.json")):
            with suppress(OSError, ValidationError):  # one unreadable file hides no other run
                run = Run.model_validate_json(file.read_bytes())
                if run.is_active:
                    with suppress(Timeout), self.lock(run):
                        run = Run.model_validate_json(file.read_bytes())  # it may just have ended
                        if run.is_active:
                            run.state = "interrupted"
                            run.message = "Sentilab was closed during this run."
                runs.append(run)
        return runs

    def write(self, run: Run) -> None:
        draft = self.folder / f"{run.id}.draft"
        with suppress(OSError):  # a full disk is reported when the model is saved
            draft.write_text(run.model_dump_json(), encoding="utf-8")
            draft.replace(draft.with_suffix(".json"))

    def lock(self, run: Run) -> BaseFileLock:
        return FileLock(self.folder / f"{run.id}.lock", timeout=0, thread_local=False)

    def make_room(self) -> None:
        """Before a job starts: delete the oldest jobs, and all earlier validation rows."""
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
            old = list(self.folder.glob("*.jsonl"))
            for job in self.jobs()[: 1 - JOBS_KEPT]:
                if not any(run.is_active for run in self.read(job)):
                    old += self.folder.glob(f"{job}-*")
            for file in old:
                file.unlink(missing_ok=True)
        except OSError as error:
            raise SentilabError(f"The run could not be kept on disk: {error.strerror}.") from None

    def write_held_out(self, run: Run, rows: Dataset) -> None:
        own = ["text", "label"]
        others = [f"{name} (column)" if name in own else name for name in rows.columns]
        cells = zip(rows.texts, rows.labels, *rows.columns.values(), strict=True)
        with suppress(SentilabError):  # the model is saved, and that is what matters
            write_rows(self.folder / f"{run.id}.jsonl", own + others, cells)

    def read_held_out(self, run: Run) -> Dataset:
        return read_file(self.folder / f"{run.id}.jsonl", text="text", label="label")
