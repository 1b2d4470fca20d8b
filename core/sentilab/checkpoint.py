"""A model as a folder, which holds no pickle and no code. docs/checkpoints.md has the format."""

import json
import os
import shutil
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from pydantic import BaseModel, Field, TypeAdapter, ValidationError
from safetensors import SafetensorError
from safetensors.torch import load, save
from torch import Tensor

from sentilab.calibration import Calibration
from sentilab.errors import SentilabError
from sentilab.specs import Epoch

FORMAT_VERSION = 1
MANIFEST, WEIGHTS, VOCABULARY = "config.json", "model.safetensors", "vocabulary.json"
ROWS, CARD = "rows.safetensors", "README.md"


class Record(BaseModel):
    """How a model was trained. It holds no text and no path."""

    data: str
    fingerprint: str
    rows: int
    validation_rows: int
    majority_baseline: float
    preset: str
    seed: int
    continued_from: str | None
    device: str
    seconds: float
    finished_at: str
    stopped_early: bool
    epochs: list[Epoch]
    accuracy: float  # of the kept epoch, on the validation rows
    f1: float
    notes: list[str]
    about: str = ""  # Markdown that the model's maker adds to its card

    @property
    def summary(self) -> str:
        return (
            f"Accuracy {self.accuracy:.1%} and macro-F1 {self.f1:.1%} on {self.validation_rows:,} "
            f"validation rows, where always answering the commonest class gets "
            f"{self.majority_baseline:.1%}."
        )


class Manifest(BaseModel):
    format_version: int = FORMAT_VERSION
    model: str
    config: dict[str, Any]
    labels: list[str] = Field(min_length=2)
    calibration: Calibration
    training: Record


@dataclass(frozen=True)
class Checkpoint:
    manifest: Manifest
    words: list[str]
    weights: dict[str, Tensor]
    row_hashes: np.ndarray  # uint64, of the texts that it was trained and validated on


def write(folder: Path, checkpoint: Checkpoint, card: str, overwrite: bool) -> None:
    """Whole or not at all: the files go into a hidden folder, which then takes the name."""
    taken = folder.exists() and (not folder.is_dir() or any(folder.iterdir()))
    if taken and not (overwrite and is_checkpoint(folder)):
        remedy = "or pass overwrite=True" if is_checkpoint(folder) else "as it is not a checkpoint"
        raise SentilabError(f"{folder} already exists. Choose another name, {remedy}.")
    files = {
        WEIGHTS: save({name: _smallest(weight) for name, weight in checkpoint.weights.items()}),
        ROWS: save({"hashes": torch.from_numpy(checkpoint.row_hashes.view(np.int64))}),
        VOCABULARY: json.dumps(checkpoint.words, separators=(",", ":")).encode(),
        CARD: card.encode(),
        MANIFEST: checkpoint.manifest.model_dump_json(indent=2).encode(),
    }
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".saving-", dir=folder.parent) as scratch:
            draft = Path(scratch, "new")
            draft.mkdir()
            for name, content in files.items():
                with (draft / name).open("wb") as file:
                    file.write(content)
                    file.flush()
                    os.fsync(file.fileno())
            if taken:
                # Whatever else the user keeps beside the checkpoint stays with it.
                shutil.copytree(
                    folder,
                    draft,
                    ignore=lambda at, _: files if Path(at) == folder else (),
                    dirs_exist_ok=True,
                )
                folder.rename(Path(scratch, "old"))
            elif folder.exists():
                folder.rmdir()
            draft.rename(folder)
    except OSError as error:
        raise SentilabError(
            f"The model could not be saved in {folder}: {error.strerror}."
        ) from None


def is_checkpoint(folder: Path) -> bool:
    return (folder / MANIFEST).is_file() and (folder / VOCABULARY).is_file()


def read_manifest(folder: Path) -> Manifest:
    try:
        fields = TypeAdapter(dict[str, Any]).validate_json((folder / MANIFEST).read_bytes())
        version = fields.get("format_version")
        if isinstance(version, int) and version > FORMAT_VERSION:
            raise SentilabError(
                f"{folder.name} has format version {version}, and this Sentilab reads up to "
                f"{FORMAT_VERSION}. Upgrade Sentilab."
            )
        return Manifest.model_validate(fields)
    except (OSError, ValidationError) as error:
        raise damaged(folder, error) from None


def read(folder: Path) -> Checkpoint:
    manifest = read_manifest(folder)
    try:
        words = TypeAdapter(list[str]).validate_json((folder / VOCABULARY).read_bytes())
        stored = load((folder / WEIGHTS).read_bytes())
        hashes = load((folder / ROWS).read_bytes())["hashes"].numpy().view(np.uint64)
    except (OSError, KeyError, ValidationError, SafetensorError) as error:
        raise damaged(folder, error) from None
    weights = {name: w.float() if w.dtype == torch.half else w for name, w in stored.items()}
    return Checkpoint(manifest, words, weights, hashes)


def damaged(folder: Path, error: Exception) -> SentilabError:
    if isinstance(error, ValidationError):
        fault = error.errors()[0]
        reason = f"{'.'.join(map(str, fault['loc']))} {fault['msg']}".strip()
    else:
        reason = " ".join(str(error).split())[:300]
    return SentilabError(f"{folder.name} is not a whole Sentilab checkpoint: {reason}")


def _smallest(weight: Tensor) -> Tensor:
    """The weight in 16 bits, if that loses nothing."""
    fits = weight.dtype == torch.float32 and torch.equal(weight.half().float(), weight)
    return (weight.half() if fits else weight).contiguous()
