"""The checkpoints that have a name: the bundled ones, and those in a home folder."""

import re
import tempfile
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path

from sentilab import paths
from sentilab.checkpoint.contents import MANIFEST
from sentilab.checkpoint.folder import NameTakenError, read_manifest
from sentilab.checkpoint.manifest import Manifest
from sentilab.errors import SentilabError

_NAME = re.compile(r"\w(?:[\w.-]{0,78}\w)?")


@dataclass(frozen=True)
class Entry:
    name: str
    folder: Path
    bundled: bool
    manifest: Manifest | None
    problem: str = ""  # why there is no manifest


@dataclass(frozen=True)
class Store:
    """The user's models or, given another home, those of one visitor to a public page."""

    home: Path = field(default_factory=paths.home)

    def entries(self) -> list[Entry]:
        """The bundled checkpoints, then the home's, each group by name."""
        listed = []
        for name, folder in self.folders().items():
            bundled = folder.parent == paths.BUNDLED_CHECKPOINTS
            try:
                listed.append(Entry(name, folder, bundled, read_manifest(folder)))
            except SentilabError as error:
                listed.append(Entry(name, folder, bundled, None, str(error)))
        return listed

    def folders(self) -> dict[str, Path]:
        found: dict[str, Path] = {}
        for root in (paths.BUNDLED_CHECKPOINTS, self.home / "models"):
            for folder in sorted(root.glob("[!.]*")):
                if (folder / MANIFEST).is_file():
                    found.setdefault(folder.name, folder)
        return found

    def new_folder(self, name: str, overwrite: bool = False) -> Path:
        """Where a model of this name goes. Only the home's own models can be overwritten."""
        if not _NAME.fullmatch(name):
            raise SentilabError(
                f"{name!r} cannot name a model. Use up to 80 letters and digits, "
                "with . - _ between."
            )
        folder = self.home / "models" / name
        if name.casefold() in self._taken() and not (overwrite and folder.exists()):
            raise NameTakenError(f"There is already a model called {name}. Choose another name.")
        return folder

    def free_name(self, wanted: str) -> str:
        """A name that no model has yet, as near to this one as can be."""
        stem = re.sub(r"[^\w.-]+", "-", wanted)[:80].strip(".-") or "model"
        taken = self._taken()
        names = (stem if number == 1 else f"{stem[:72]}-{number}" for number in count(1))
        return next(name for name in names if name.casefold() not in taken)

    def delete(self, name: str) -> None:
        """Delete one of the home's models, in one step as far as any listing can see."""
        folder = self.folders().get(name)
        if folder is None or folder.parent == paths.BUNDLED_CHECKPOINTS:
            raise SentilabError(f"{name!r} is not one of your models, so it cannot be deleted.")
        try:
            with tempfile.TemporaryDirectory(prefix=".deleting-", dir=folder.parent) as bin_:
                folder.rename(Path(bin_, name))
        except OSError as error:
            raise SentilabError(f"{name} could not be deleted: {error.strerror}.") from None

    def _taken(self) -> set[str]:
        """A stray file or a damaged checkpoint holds its name too: nothing can be saved there."""
        others = (path.name for path in (self.home / "models").glob("*"))
        return {name.casefold() for name in (*self.folders(), *others)}
