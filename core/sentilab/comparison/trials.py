"""The figures of one finished training, kept on disk so that a comparison can resume."""

import json
from contextlib import suppress
from hashlib import blake2b
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError

from sentilab.errors import SentilabError
from sentilab.plugin import Epoch


class Trial(BaseModel):
    """One contender with one seed. The figures after `seconds` are those of the kept epoch."""

    seed: int
    epochs: list[Epoch]
    notes: list[str]
    seconds: float
    accuracy: float
    precision: float
    recall: float
    f1: float
    right: list[bool]  # for each scored row


class TrialCache:
    """A folder of trials, each filed under all that decided its outcome."""

    def __init__(self, folder: Path) -> None:
        try:
            folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise SentilabError(f"Cannot keep results in {folder}: {error.strerror}.") from None
        self.folder = folder

    def path(self, *conditions: Any) -> Path:
        key = json.dumps(conditions, sort_keys=True, default=str).encode()
        return self.folder / f"{blake2b(key, digest_size=12).hexdigest()}.json"

    @staticmethod
    def get(path: Path) -> Trial | None:
        """A file that was cut short does not parse, so its trial is run again."""
        with suppress(OSError, ValidationError):
            return Trial.model_validate_json(path.read_bytes())
        return None

    @staticmethod
    def put(path: Path, trial: Trial) -> None:
        with suppress(OSError):  # a full disk costs the chance to resume, and not the comparison
            path.write_text(trial.model_dump_json(), encoding="utf-8")
