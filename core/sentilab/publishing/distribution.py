"""Sentilab's own files, as a checkout lays them out, wherever this copy of it runs from."""

import base64
import hashlib
import io
import zipfile
from importlib import metadata
from pathlib import Path

import sentilab
from sentilab import paths
from sentilab.plugin.discovery import built_in

WHEEL = f"sentilab-{sentilab.__version__}-py3-none-any.whl"


def requirements() -> list[str]:
    if paths.IS_INSTALLED:
        return needs_of(metadata.distribution("sentilab"))
    lines = (paths.ROOT / "requirements.txt").read_text(encoding="utf-8").splitlines()
    return [need for line in lines if (need := line.partition("#")[0].strip())]


def needs_of(installed: metadata.Distribution) -> list[str]:
    return [need for need in installed.requires or () if "extra ==" not in need]


def licence() -> bytes:
    if paths.IS_INSTALLED:
        return (metadata.distribution("sentilab").read_text("licenses/LICENSE") or "").encode()
    return (paths.ROOT / "LICENSE").read_bytes()


def core() -> dict[str, bytes]:
    files = read_module(paths.PACKAGE, leaving=paths.BUNDLED_CHECKPOINTS)
    files.pop("sentilab/app.py", None)  # where an installed copy keeps it
    return files


def read_module(path: Path, leaving: Path | None = None) -> dict[str, bytes]:
    """Its files by their paths from its parent, without caches and hidden files such as .env."""
    files = {}
    for file in sorted(path.rglob("*")) if path.is_dir() else [path]:
        parts = file.relative_to(path.parent).parts
        is_litter = any(part.startswith((".", "__pycache__")) for part in parts)
        if file.is_file() and not is_litter and leaving not in file.parents:
            files["/".join(parts)] = file.read_bytes()
    return files


def wheel() -> bytes:
    """This Sentilab for pip, without the bundled checkpoints. The same files give the same bytes.

    It is written out here because an installed copy has neither a project file nor a builder.
    """
    files = core() | {"sentilab/app.py": (paths.ROOT / "app.py").read_bytes()}
    for path in built_in().values():
        files |= read_module(path)
    about = {
        "METADATA": [
            "Metadata-Version: 2.4",
            "Name: sentilab",
            f"Version: {sentilab.__version__}",
            "License-Expression: Apache-2.0",
            "License-File: LICENSE",
            "Requires-Python: >=3.11",
            *(f"Requires-Dist: {need}" for need in requirements()),
            "Provides-Extra: transformers",
            "Requires-Dist: transformers>=5,<6; extra == 'transformers'",
        ],
        "WHEEL": ["Wheel-Version: 1.0", "Root-Is-Purelib: true", "Tag: py3-none-any"],
        "entry_points.txt": [
            "[console_scripts]",
            "sentilab = sentilab.cli:main",
            "[sentilab]",
            *(f"{name} = {name}" for name in built_in()),
        ],
    }
    info = f"sentilab-{sentilab.__version__}.dist-info"
    files |= {f"{info}/{name}": "\n".join([*lines, ""]).encode() for name, lines in about.items()}
    files[f"{info}/licenses/LICENSE"] = licence()
    record = [f"{name},sha256={_digest(body)},{len(body)}\n" for name, body in files.items()]
    files[f"{info}/RECORD"] = "".join([*record, f"{info}/RECORD,,\n"]).encode()

    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name, content in files.items():
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)  # undated
    return packed.getvalue()


def _digest(content: bytes) -> str:
    return base64.urlsafe_b64encode(hashlib.sha256(content).digest()).rstrip(b"=").decode()
