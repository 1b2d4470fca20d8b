"""Data by name or from files."""

from collections.abc import Sequence
from pathlib import Path

from sentilab.data import Dataset, read_file


def read(
    source: str | Path | Sequence[str | Path],
    *,
    text: str | int | None = None,
    label: str | int | None = None,
    stars: int | None = None,
) -> Dataset:
    """Labelled texts from a file, a folder, a Hub data set or a known name such as `imdb:test`.

    `text` and `label` name the columns. `stars` groups ratings into 2 or 3 classes.
    """
    if isinstance(source, str) and "/" not in source and not Path(source).exists():
        from sentilab.registry import registry  # loads torch, which reading a file does not need

        name, _, split = source.partition(":")
        if spec := registry().datasets.get(name):
            data = spec.load(split or "train")
            return data.group_stars(stars) if stars else data
    return read_file(source, text=text, label=label, stars=stars)
