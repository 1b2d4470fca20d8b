"""A checkpoint to and from the bytes of its files."""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field

import numpy as np
import torch
from pydantic import ValidationError
from safetensors import SafetensorError
from safetensors.torch import load, save
from torch import Tensor

from sentilab.checkpoint import migration
from sentilab.checkpoint.manifest import FORMAT_VERSION, Manifest
from sentilab.errors import SentilabError
from sentilab.limits import MEGABYTE
from sentilab.nn.network import in_bytes

MANIFEST, WEIGHTS, ROWS, CARD = "config.json", "model.safetensors", "rows.safetensors", "README.md"
OWN_NAMES = (MANIFEST, WEIGHTS, ROWS, CARD, migration.VOCABULARY)  # which no plugin's file may take

_SCALES = ":scales"  # after the name of a table that is stored in 8 bits
_MOST_MANIFEST_BYTES, _MOST_JSON_BYTES = 5 * MEGABYTE, 50 * MEGABYTE  # parsing swells them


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
    weights: dict[str, Tensor]
    files: Mapping[str, bytes]  # those that the manifest lists
    rows: Rows = field(default_factory=Rows)


def encode(checkpoint: Checkpoint, card: str) -> dict[str, bytes]:
    """Each file's content, by its name."""
    if taken := checkpoint.files.keys() & OWN_NAMES:
        raise SentilabError(f"A model's own file cannot be called {min(taken)}.")
    files = {
        **checkpoint.files,
        WEIGHTS: save(_shrunk(checkpoint.weights)),
        CARD: card.encode(),
        MANIFEST: checkpoint.manifest.model_dump_json(indent=2).encode(),
    }
    if len(checkpoint.rows.training):
        parts = vars(checkpoint.rows).items()
        files[ROWS] = save({part: torch.tensor(hashes.view(np.int64)) for part, hashes in parts})
    return files


def decode(name: str, files: Mapping[str, bytes]) -> Checkpoint:
    """The checkpoint in these files, which may come from anyone."""
    manifest, own = parse_manifest(name, files), {}
    for file in manifest.files:
        with _reading(name, file):
            own[file] = _content(files, file)
    if manifest.format_version == 1:
        with _reading(name, migration.VOCABULARY):
            manifest, own = migration.from_format_1(manifest, _content(files, migration.VOCABULARY))
    with _reading(name, WEIGHTS):
        weights = _expanded(load(_content(files, WEIGHTS)))
    if ROWS not in files:
        return Checkpoint(manifest, weights, own)
    with _reading(name, ROWS):
        parts = load(files[ROWS])
        are_hashes = all(part.dtype == torch.int64 and part.dim() == 1 for part in parts.values())
        if parts.keys() != vars(Rows()).keys() or not are_hashes:
            raise ValueError("it is not two rows of 64-bit hashes")
    rows = Rows(**{key: part.numpy().view(np.uint64) for key, part in parts.items()})
    return Checkpoint(manifest, weights, own, rows)


def damaged(name: str, reason: object) -> SentilabError:
    return SentilabError(
        f"{name} is not a whole Sentilab checkpoint: {' '.join(str(reason).split())[:300]}"
    )


def parse_manifest(name: str, files: Mapping[str, bytes]) -> Manifest:
    with _reading(name, MANIFEST):
        fields = json.loads(_content(files, MANIFEST))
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
    most = _MOST_MANIFEST_BYTES if name == MANIFEST else _MOST_JSON_BYTES
    if name.endswith(".json") and len(files[name]) > most:
        raise ValueError(f"it is over the limit of {most // MEGABYTE} MB")
    return files[name]


def _shrunk(weights: dict[str, Tensor]) -> dict[str, Tensor]:
    """Copies, as tied weights cannot be stored, and in 8 or 16 bits where that loses nothing."""
    stored = {}
    for name, weight in weights.items():
        stored[name] = weight.contiguous().clone()
        if weight.dtype == torch.float32 and torch.equal(weight.half().float(), weight):
            stored[name] = weight.half().contiguous()
        elif weight.dtype == torch.float32 and weight.dim() == 2:
            values, scales = in_bytes(weight)
            if torch.equal(values * scales.float(), weight):
                stored |= {name: values.contiguous(), name + _SCALES: scales}
    return stored


def _expanded(stored: dict[str, Tensor]) -> dict[str, Tensor]:
    weights = {key: w.float() if w.dtype == torch.half else w for key, w in stored.items()}
    for key in [key for key in weights if key.endswith(_SCALES)]:
        name, scales = key.removesuffix(_SCALES), weights.pop(key)
        if scales.shape != (len(weights[name]), 1) or weights[name].dim() != 2:
            raise ValueError(f"{key} is not one number for each row")
        weights[name] = weights[name] * scales
    return weights
