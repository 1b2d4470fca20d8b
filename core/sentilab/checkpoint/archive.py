"""A checkpoint as a zip file."""

import tempfile
import zipfile
import zlib
from pathlib import Path, PurePosixPath, PureWindowsPath

from sentilab import hub
from sentilab.checkpoint.contents import CARD, MANIFEST, decode
from sentilab.checkpoint.folder import read_files
from sentilab.errors import SentilabError
from sentilab.limits import MEGABYTE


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
    members = {
        path.name: member
        for path, member in listed.items()
        if path.parent == folders[0] and (path.name == CARD or hub.is_data_file(path.name))
    }
    if (size := sum(member.file_size for member in members.values())) > most_bytes:
        raise ValueError(
            f"it unpacks to {size / MEGABYTE:,.1f} MB, "
            f"over the limit of {most_bytes / MEGABYTE:,.1f} MB"
        )
    bounded = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)  # others are inflated without a limit
    if any(member.compress_type not in bounded for member in members.values()):
        raise ValueError("it uses an unusual compression. Zip it the ordinary way")
    return folders[0], members
