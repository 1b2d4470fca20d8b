"""A checkpoint on disk, written whole or not at all."""

import errno
import os
import shutil
import tempfile
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from sentilab.checkpoint.contents import MANIFEST, OWN_NAMES, parse_manifest
from sentilab.checkpoint.manifest import Manifest
from sentilab.errors import SentilabError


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
    replaced = {*OWN_NAMES, *(path.name for path in draft.iterdir())}
    with suppress(SentilabError):
        replaced.update(read_manifest(folder).files)
    shutil.copytree(
        folder,
        draft,
        symlinks=True,
        ignore=lambda at, _: replaced if Path(at) == folder else (),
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
    """Whether Sentilab wrote it. Other libraries name their files as we do."""
    return b'"format_version"' in _read(folder, [MANIFEST]).get(MANIFEST, b"")


def read_manifest(folder: Path, name: str = "") -> Manifest:
    return parse_manifest(name or folder.name, _read(folder, [MANIFEST]))


def read_files(folder: Path, name: str = "") -> dict[str, bytes]:
    """The checkpoint's files, without whatever else lies in its folder."""
    return _read(folder, [*OWN_NAMES, *read_manifest(folder, name).files])


def _read(folder: Path, names: list[str]) -> dict[str, bytes]:
    """Those that it has. Only plain files count: a pipe or a device would never end."""
    try:
        return {name: (folder / name).read_bytes() for name in names if (folder / name).is_file()}
    except OSError as error:
        raise SentilabError(f"{folder.name} cannot be read: {error.strerror}.") from None
