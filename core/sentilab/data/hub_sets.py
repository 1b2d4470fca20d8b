"""Any data set on the Hugging Face Hub, by its id."""

import json
import re
from collections.abc import Sequence
from pathlib import Path, PurePosixPath

from sentilab import hub
from sentilab.data.cells import quoted
from sentilab.data.formats import FORMAT_OF_SUFFIX, open_sheet
from sentilab.data.sheet import SheetChoice
from sentilab.data.source import format_suffix
from sentilab.data.table import Table
from sentilab.errors import SentilabError

_ID = re.compile(r"(?P<repo>\w[\w.-]*/\w[\w.-]*)(?::(?P<split>[\w./-]+))?", re.ASCII)
_NOT_DATA = re.compile(r"(^|/)(\.|readme|license|requirements|dataset_(info|dict)|state\.json)")
_SAME_SPLIT = {"dev": "validation", "val": "validation", "valid": "validation"}


def is_hub_id(source: str) -> bool:
    """Whether this is owner/name[:split], rather than a mistyped path to a file."""
    parts = _ID.fullmatch(source)
    return bool(
        parts
        and format_suffix(parts["repo"]) not in FORMAT_OF_SUFFIX
        and not Path(parts["repo"]).parent.exists()
    )


def read_hub_set(source: str, sheet: SheetChoice) -> Table:
    repo, _, split = source.partition(":")
    files = _split_files(repo, hub.list_files(repo, repo_type="dataset"), split)
    table = Table.stack(source, [_read(repo, file, sheet) for file in files])
    table.notes.insert(0, f"Read {quoted(files, 3)} from {repo}.")
    return table


def _split_files(repo: str, files: Sequence[str], split: str) -> list[str]:
    """The files of one split, in one format and one configuration."""
    data = sorted(
        file
        for file in files
        if format_suffix(file) in FORMAT_OF_SUFFIX and not _NOT_DATA.search(file.lower())
    )
    if not data:
        raise SentilabError(f"{repo} holds no CSV, JSON, Parquet, Excel or text files.")
    wanted = _words(split) | (set() if _words(split) & {"test", "validation"} else {"train"})
    chosen = (
        [file for file in data if file == split]
        or [file for file in data if wanted <= _words(file)]
        or [file for file in data if _words(split) <= _words(file)]
    )
    if not chosen:
        raise SentilabError(f"{repo} has no split {split!r}. Its files are {quoted(data)}.")
    chosen = [file for file in chosen if format_suffix(file) == ".parquet"] or chosen
    shards = {re.sub(r"[-_]?\d{3,}(-of-\d+.*)?", "", PurePosixPath(file).name) for file in chosen}
    if len(shards) > 1 or len({PurePosixPath(file).parent for file in chosen}) > 1:
        raise SentilabError(
            f"{repo} has several sets: {quoted(chosen)}. Choose one by words from its path, "
            f"as in {repo}:{chosen[0]}."
        )
    return chosen


def _words(path: str) -> set[str]:
    return {_SAME_SPLIT.get(word, word) for word in re.findall(r"[a-z]+|\d+", path.lower())}


def _read(repo: str, file: str, choice: SheetChoice) -> Table:
    """One file, with its class numbers replaced by their names where it records them."""
    with open_sheet(hub.download(repo, file, repo_type="dataset"), choice) as sheet:
        table = Table.from_sheet(PurePosixPath(file).name, sheet)
    metadata = (sheet.container.metadata if sheet.format == "parquet" else None) or {}
    features = json.loads(metadata.get(b"huggingface", "{}")).get("info", {}).get("features", {})
    for column, feature in features.items():
        if column in table.columns and isinstance(feature, dict) and "names" in feature:
            names = {str(code): name for code, name in enumerate(feature["names"])} | {"-1": ""}
            table.columns[column] = [names.get(cell, cell) for cell in table.columns[column]]
    return table
