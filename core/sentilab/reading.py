"""Data by name or from files."""

import os
from collections.abc import Sequence
from pathlib import Path

from sentilab.data import Dataset, read_file
from sentilab.errors import collect_notices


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
    from sentilab.registry import registry  # loads torch, which reading a file does not need

    name, _, split = name_and_split.partition(":")
    spec = registry().datasets.get(name)
    if spec is None:
        return None
    with collect_notices() as notices:
        data = spec.load(split or "train")
    data.notes += [notice for notice in dict.fromkeys(notices) if notice not in data.notes]
    return data
