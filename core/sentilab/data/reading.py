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


def read(
    source: str | Path | Sequence[str | Path],
    *,
    text: str | int | None = None,
    label: str | int | None = None,
    stars: int | None = None,
    sheet: str | int | None = None,
) -> Dataset:
    """Labelled texts from a file, a folder, a Hub data set or a known name such as `imdb:test`.

    `text` and `label` name the columns. `stars` groups ratings into 2 or 3 classes. `sheet`
    names one sheet of a workbook; otherwise all those that share their columns are read.
    """
    # Unlike pathlib, os.path does not raise for a name that is too long.
    is_name = isinstance(source, str) and "/" not in source and not os.path.exists(source)  # noqa: PTH110
    if is_name and (data := read_named(str(source))):
        return data.group_stars(stars) if stars else data
    return read_file(source, text=text, label=label, stars=stars, sheet=sheet)


def read_named(name_and_split: str) -> Dataset | None:
    """A registered data set, such as `imdb:test`, or None. It never reads a path."""
    from sentilab.plugin.registry import registry  # loads torch, which reading a file does not need

    name, _, split = name_and_split.partition(":")
    spec = registry().datasets.get(name)
    if spec is None:
        return None
    with collect_notices() as notices:
        data = spec.load(split or "train")
    data.notes += [notice for notice in dict.fromkeys(notices) if notice not in data.notes]
    return data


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


def read_texts(source: Location) -> list[str]:
    """The texts alone, of a file that need have no labels or of a known data set."""
    if not os.path.exists(source) and (data := read_named(str(source))):  # noqa: PTH110
        return data.texts
    table = read_table(source)
    if (proposal := table.propose()).text is None:
        raise SentilabError(
            f"Cannot tell which column of {table.name} holds the texts. Call it text."
        )
    return table.columns[proposal.text]


def _existing(location: object) -> Path:
    if not isinstance(location, str | os.PathLike) or location == "":
        raise SentilabError("Give a file, a folder, a list of files or the id of a Hub data set.")
    path = Path(location).expanduser()
    if not os.path.exists(path):  # noqa: PTH110 (Path.exists raises on a name that is too long)
        raise SentilabError(f"There is no file or folder {str(location)[:200]!r}.")
    return path
