"""A model as files, which hold no pickle and no code. docs/checkpoints.md has the format."""

from sentilab.checkpoint.archive import pack, unpack
from sentilab.checkpoint.card import write_card
from sentilab.checkpoint.contents import (
    MANIFEST,
    OWN_NAMES,
    Checkpoint,
    Rows,
    damaged,
    decode,
    encode,
)
from sentilab.checkpoint.folder import (
    NameTakenError,
    is_checkpoint,
    read_files,
    read_manifest,
    write,
)
from sentilab.checkpoint.manifest import Manifest, Parent, Record
from sentilab.checkpoint.store import Store

__all__ = [
    "MANIFEST",
    "OWN_NAMES",
    "Checkpoint",
    "Manifest",
    "NameTakenError",
    "Parent",
    "Record",
    "Rows",
    "Store",
    "damaged",
    "decode",
    "encode",
    "is_checkpoint",
    "pack",
    "read_files",
    "read_manifest",
    "unpack",
    "write",
    "write_card",
]
