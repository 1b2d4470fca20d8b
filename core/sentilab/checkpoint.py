"""A model as a folder, which holds no pickle and no code. docs/checkpoints.md has the format."""

import errno
import json
import os
import shutil
import tempfile
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath, PureWindowsPath
from typing import Annotated, Any

import numpy as np
import torch
from pydantic import BaseModel, Field, ValidationError, field_validator
from safetensors import SafetensorError
from safetensors.torch import load, save
from torch import Tensor

from sentilab.calibration import Calibration
from sentilab.errors import SentilabError
from sentilab.limits import MAX_CLASSES, MEGABYTE
from sentilab.metrics import ENOUGH_ROWS, SIGNIFICANT, with_interval
from sentilab.specs import Epoch

FORMAT_VERSION = 1
MANIFEST, WEIGHTS, VOCABULARY = "config.json", "model.safetensors", "vocabulary.json"
ROWS, CARD = "rows.safetensors", "README.md"
REQUIRED = (MANIFEST, VOCABULARY, WEIGHTS)
FILES = (*REQUIRED, ROWS, CARD)

MOST_BYTES = 1000 * MEGABYTE  # of a checkpoint that comes from an archive or the Hub
_MOST_JSON_BYTES = {MANIFEST: 5 * MEGABYTE, VOCABULARY: 50 * MEGABYTE}  # parsing swells them

Share = Annotated[float, Field(ge=0, le=1)]


class Parent(BaseModel):
    """How the model that training continued from does on the same validation rows."""

    accuracy: Share
    p_value: Share  # of McNemar's test against the new model


class Record(BaseModel):
    """How a model was trained. It holds no text and no path."""

    data: str
    fingerprint: str
    rows: int
    validation_rows: int
    majority_baseline: Share
    preset: str
    seed: int
    continued_from: str | None
    parent: Parent | None = None
    device: str
    seconds: float
    finished_at: str
    stopped_early: bool
    epochs: list[Epoch]
    accuracy: Share  # of the kept epoch, on the validation rows
    f1: Share
    notes: list[str]
    about: str = ""  # Markdown that the model's maker adds to its card

    @field_validator("data")
    @classmethod
    def _without_folders(cls, name: str) -> str:
        path = PureWindowsPath(name)  # which knows both kinds of slash
        return path.name if path.anchor or name.startswith((".", "~")) else name

    @property
    def accuracy_reading(self) -> str:
        return with_interval(self.accuracy, self.validation_rows)

    @property
    def summary(self) -> str:
        summary = (
            f"Accuracy {self.accuracy_reading} and macro-F1 {self.f1:.1%} on "
            f"{self.validation_rows:,} validation rows, where always answering the commonest "
            f"class gets {self.majority_baseline:.1%}."
        )
        if self.validation_rows < ENOUGH_ROWS:
            summary += " So few rows cannot tell how good it is."
        return f"{summary} {self.against_parent}".rstrip()

    @property
    def against_parent(self) -> str:
        if self.parent is None:
            return ""
        if self.parent.p_value >= SIGNIFICANT:
            verdict = "these rows cannot tell whether continuing helped"
        else:
            verdict = f"continuing {'helped' if self.accuracy > self.parent.accuracy else 'hurt'}"
        accuracy = with_interval(self.parent.accuracy, self.validation_rows)
        return f"Its parent, {self.continued_from}, gets {accuracy} on the same rows: {verdict}."


class Manifest(BaseModel):
    format_version: int = Field(default=FORMAT_VERSION, ge=1, le=FORMAT_VERSION)
    model: str
    config: dict[str, Any]
    labels: list[Annotated[str, Field(min_length=1)]] = Field(min_length=2, max_length=MAX_CLASSES)
    calibration: Calibration
    training: Record

    @field_validator("labels")
    @classmethod
    def _distinct(cls, labels: list[str]) -> list[str]:
        if len(set(labels)) < len(labels):
            raise ValueError("a label occurs twice")
        return labels

    @field_validator("calibration")
    @classmethod
    def _sensible(cls, calibration: Calibration) -> Calibration:
        if not (0.01 <= calibration.temperature <= 100 and 0 <= calibration.unsure_below <= 1):
            raise ValueError("temperature must be from 0.01 to 100, and unsure_below from 0 to 1")
        return calibration


@dataclass(frozen=True)
class Rows:
    """The `Dataset.text_hashes` of the texts that a model has met."""

    training: np.ndarray = field(default_factory=lambda: np.zeros(0, np.uint64))
    validation: np.ndarray = field(default_factory=lambda: np.zeros(0, np.uint64))

    @staticmethod
    def of(training: np.ndarray, validation: np.ndarray) -> "Rows":
        return Rows(np.unique(training), np.setdiff1d(validation, training))


@dataclass(frozen=True)
class Checkpoint:
    manifest: Manifest
    words: list[str]
    weights: dict[str, Tensor]
    rows: Rows = field(default_factory=Rows)


def encode(checkpoint: Checkpoint, card: str) -> dict[str, bytes]:
    """Each file's content, by its name."""
    files = {
        WEIGHTS: save({name: _smallest(weight) for name, weight in checkpoint.weights.items()}),
        VOCABULARY: json.dumps(checkpoint.words, separators=(",", ":")).encode(),
        CARD: card.encode(),
        MANIFEST: checkpoint.manifest.model_dump_json(indent=2).encode(),
    }
    if len(checkpoint.rows.training):
        parts = vars(checkpoint.rows).items()
        files[ROWS] = save({part: torch.tensor(hashes.view(np.int64)) for part, hashes in parts})
    return files


def decode(name: str, files: Mapping[str, bytes]) -> Checkpoint:
    """The checkpoint in these files, which may come from anyone."""
    manifest = _manifest(name, files)
    with _reading(name, VOCABULARY):
        words = _json(files, VOCABULARY)
        if not isinstance(words, list) or not all(isinstance(word, str) for word in words):
            raise ValueError("it is not a list of words")
        if len(set(words)) < len(words):
            raise ValueError("a word occurs twice")
    with _reading(name, WEIGHTS):
        stored = load(_content(files, WEIGHTS))
    weights = {key: w.float() if w.dtype == torch.half else w for key, w in stored.items()}
    if ROWS not in files:
        return Checkpoint(manifest, words, weights)
    with _reading(name, ROWS):
        parts = load(files[ROWS])
        are_hashes = all(part.dtype == torch.int64 and part.dim() == 1 for part in parts.values())
        if parts.keys() != vars(Rows()).keys() or not are_hashes:
            raise ValueError("it is not two rows of 64-bit hashes")
    rows = Rows(**{key: part.numpy().view(np.uint64) for key, part in parts.items()})
    return Checkpoint(manifest, words, weights, rows)


class NameTakenError(SentilabError):
    """Something is already where a model was to be saved."""


def write(folder: Path, files: Mapping[str, bytes], overwrite: bool) -> None:
    """Whole or not at all: the files go into a hidden folder, which then takes the name."""
    try:
        taken = folder.exists() and (not folder.is_dir() or any(folder.iterdir()))
        if taken and not (overwrite and is_checkpoint(folder)):
            remedy = (
                "or pass overwrite=True" if is_checkpoint(folder) else "as it is not a checkpoint"
            )
            raise NameTakenError(f"{folder} already exists. Choose another name, {remedy}.")
        if folder.exists() and folder.samefile("."):  # the shell would be left in a deleted one
            raise SentilabError("A model cannot replace the current folder. Name one inside it.")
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
                _replace(folder, draft)
            else:
                if folder.exists():
                    folder.rmdir()
                draft.rename(folder)
    except OSError as error:
        if error.errno in (errno.EEXIST, errno.ENOTEMPTY) and is_checkpoint(folder):
            raise NameTakenError(f"Another model has just been saved as {folder}.") from None
        raise SentilabError(
            f"The model could not be saved in {folder}: {error.strerror or error}."
        ) from None


def _replace(folder: Path, draft: Path) -> None:
    # Whatever else the user keeps beside the checkpoint stays with it.
    shutil.copytree(
        folder,
        draft,
        symlinks=True,
        ignore=lambda at, _: FILES if Path(at) == folder else (),
        dirs_exist_ok=True,
    )
    old = draft.with_name("old")
    try:
        folder.rename(old)
        draft.rename(folder)
    finally:
        if not folder.exists():
            old.rename(folder)


def is_checkpoint(folder: Path) -> bool:
    return (folder / MANIFEST).is_file() and (folder / VOCABULARY).is_file()


def read_manifest(folder: Path) -> Manifest:
    return _manifest(folder.name, read_files(folder, (MANIFEST,)))


def read_files(folder: Path, names: tuple[str, ...] = FILES) -> dict[str, bytes]:
    """Those that it has. Only plain files count: a pipe or a device would never end."""
    try:
        return {name: (folder / name).read_bytes() for name in names if (folder / name).is_file()}
    except OSError as error:
        raise SentilabError(f"{folder.name} cannot be read: {error.strerror}.") from None


def pack(folder: str | Path, zip_path: str | Path) -> None:
    """Zip a checkpoint, without whatever else lies in its folder."""
    folder, zip_path = Path(folder), Path(zip_path)
    files = read_files(folder)
    decode(folder.name, files)
    try:
        with tempfile.TemporaryDirectory(prefix=".saving-", dir=zip_path.parent) as scratch:
            draft = Path(scratch, "new.zip")
            with zipfile.ZipFile(draft, "w", zipfile.ZIP_DEFLATED) as archive:
                for name, content in files.items():
                    archive.writestr(f"{folder.name}/{name}", content)
            draft.replace(zip_path)
    except OSError as error:
        raise SentilabError(f"{zip_path.name} could not be written: {error.strerror}.") from None


def unpack(zip_path: Path, most_bytes: int) -> tuple[str, dict[str, bytes]]:
    """The name and the files of an archive's checkpoint. Nothing is written to disk."""
    try:
        with zipfile.ZipFile(zip_path) as archive:
            folder, members = _members(archive, most_bytes)
            # Asking for the stated size keeps a member that lies about it from being inflated.
            files = {name: archive.open(m).read(m.file_size + 1) for name, m in members.items()}
    except (OSError, EOFError, RuntimeError, ValueError, zipfile.BadZipFile, zlib.error) as error:
        reason = getattr(error, "strerror", None) or str(error)[:300] or "it ends too soon"
        raise SentilabError(f"{zip_path.name} is not a zipped checkpoint: {reason}.") from None
    return folder.name or zip_path.stem, files


def _members(
    archive: zipfile.ZipFile, most_bytes: int
) -> tuple[PurePosixPath, dict[str, zipfile.ZipInfo]]:
    for name in archive.namelist():
        if (path := PureWindowsPath(name)).anchor or ".." in path.parts:
            raise ValueError(f"the path {name!r} leaves its folder")
    listed = {PurePosixPath(member.filename): member for member in archive.infolist()}
    folders = [path.parent for path in listed if path.name == MANIFEST]
    if len(folders) != 1:
        raise ValueError(f"it must hold one {MANIFEST}, and it holds {len(folders)}")
    members = {name: listed[folders[0] / name] for name in FILES if folders[0] / name in listed}
    if (size := sum(member.file_size for member in members.values())) > most_bytes:
        raise ValueError(
            f"it unpacks to {size / MEGABYTE:,.1f} MB, "
            f"over the limit of {most_bytes / MEGABYTE:,.1f} MB"
        )
    bounded = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)  # others are inflated without a limit
    if any(member.compress_type not in bounded for member in members.values()):
        raise ValueError("it uses an unusual compression. Zip it the ordinary way")
    return folders[0], members


def damaged(name: str, reason: object) -> SentilabError:
    return SentilabError(
        f"{name} is not a whole Sentilab checkpoint: {' '.join(str(reason).split())[:300]}"
    )


def _manifest(name: str, files: Mapping[str, bytes]) -> Manifest:
    with _reading(name, MANIFEST):
        fields = _json(files, MANIFEST)
        if not isinstance(fields, dict) or "format_version" not in fields:
            raise ValueError("it has no format_version, so something else wrote it")
        if isinstance(version := fields["format_version"], int) and version > FORMAT_VERSION:
            raise SentilabError(
                f"{name} has format version {version}, and this Sentilab reads up to "
                f"{FORMAT_VERSION}. Upgrade Sentilab."
            )
        return Manifest.model_validate_json(files[MANIFEST])


@contextmanager
def _reading(name: str, file: str) -> Iterator[None]:
    try:
        yield
    except ValidationError as error:
        fault = error.errors()[0]
        where, what = ".".join(map(str, fault["loc"])), fault["msg"].removeprefix("Value error, ")
        raise damaged(name, f"{file}: {where}: {what}.") from None
    except (KeyError, RuntimeError, SafetensorError, TypeError, ValueError) as error:
        raise damaged(name, f"{file}: {error}.") from None


def _content(files: Mapping[str, bytes], name: str) -> bytes:
    if name not in files:
        raise ValueError("the file is missing")
    return files[name]


def _json(files: Mapping[str, bytes], name: str) -> Any:
    if len(content := _content(files, name)) > _MOST_JSON_BYTES[name]:
        raise ValueError(f"it is over the limit of {_MOST_JSON_BYTES[name] // MEGABYTE} MB")
    return json.loads(content)


def _smallest(weight: Tensor) -> Tensor:
    """A copy, as tied weights cannot be stored, and in 16 bits if that loses nothing."""
    fits = weight.dtype == torch.float32 and torch.equal(weight.half().float(), weight)
    return weight.half().contiguous() if fits else weight.contiguous().clone()
