"""Reading files, folders and Hub data sets."""

import os
from collections.abc import Sequence
from pathlib import Path

from sentilab.data.columns import Column
from sentilab.data.dataset import Dataset
from sentilab.data.folders import read_files, read_folder
from sentilab.data.hub_sets import is_hub_id, read_hub_set
from sentilab.data.sheet import SheetChoice
from sentilab.data.source import Location
from sentilab.data.table import Table
from sentilab.errors import SentilabError, collect_notices


def read_table(source: Location | Sequence[Location], *, sheet: SheetChoice = None) -> Table:
    """Read a file, a folder, a list with a file for each class, or `owner/name[:split]`."""
    if isinstance(source, list | tuple) and source:
        if len(source) == 1:
            return read_table(source[0], sheet=sheet)
        return read_files([_existing(location) for location in source], sheet)
    if isinstance(source, str) and is_hub_id(source):
        with collect_notices() as notices:
            table = read_hub_set(source, sheet)
        table.notes += dict.fromkeys(notices)
        return table
    path = _existing(source)
    return read_folder(path, sheet) if path.is_dir() else read_files([path], sheet)


def read_file(
    source: Location | Sequence[Location],
    *,
    text: Column | None = None,
    label: Column | None = None,
    stars: int | None = None,
    sheet: SheetChoice = None,
) -> Dataset:
    """Read labelled texts. Columns that are not named are proposed from their contents."""
    return read_table(source, sheet=sheet).dataset(text, label, stars)


def _existing(location: object) -> Path:
    if not isinstance(location, str | os.PathLike) or location == "":
        raise SentilabError("Give a file, a folder, a list of files or the id of a Hub data set.")
    path = Path(location).expanduser()
    if not os.path.exists(path):  # noqa: PTH110 (Path.exists raises on a name that is too long)
        raise SentilabError(f"There is no file or folder {str(location)[:200]!r}.")
    return path
