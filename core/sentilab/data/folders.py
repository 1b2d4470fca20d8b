"""Data whose labels are the names of its files or folders."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from sentilab import limits
from sentilab.data.cells import counted, quoted
from sentilab.data.formats import FORMAT_OF_SUFFIX, READ_ONLY_SUFFIXES, open_sheet
from sentilab.data.labels import sentiment
from sentilab.data.sheet import SheetChoice, distinct_names
from sentilab.data.source import check_gzip, decode, encoding_of, format_suffix, reading_errors
from sentilab.data.table import Table
from sentilab.errors import SentilabError

_NOT_DATA = re.compile(r"[._~].*|(readme|licen[cs]e)(\..*)?|thumbs\.db|desktop\.ini", re.IGNORECASE)
_TABLE_SUFFIXES = {*FORMAT_OF_SUFFIX, *READ_ONLY_SUFFIXES} - {".txt"}


def read_one(path: Path, sheet: SheetChoice = None) -> Table:
    check_gzip(path)
    with open_sheet(path, sheet) as rows:
        return Table.from_sheet(path.name, rows)


def read_files(paths: Sequence[Path], sheet: SheetChoice, name: str = "") -> Table:
    """Several files as one table, with what tells their names apart in the column `file`."""
    names = [path.name for path in paths]
    if len(paths) == 1:
        table, ending = read_one(paths[0], sheet), _words(names[0])[-1]
        if len(table.columns) == 1 and sentiment(ending) is not None:  # one class, to evaluate on
            table.columns["file"] = [ending] * len(table)
        return table
    classes = _differences(names) if len(set(names)) > 1 else [p.parent.name for p in paths]
    return _with_classes(name or " + ".join(names), paths, classes, "file", sheet)


def read_folder(folder: Path, sheet: SheetChoice) -> Table:
    """A folder that holds a file for each class, or a folder of files for each class."""
    name = folder.resolve().name
    with reading_errors(name):
        files = _files(folder)
    nested = [path for path in files if path.parent != folder]
    if not nested:
        if not files:
            raise SentilabError(f"The folder {name} holds no files to read.")
        return read_files(files, sheet, name)
    classes = [path.parent.name for path in nested]
    if len(nested) == len(set(classes)) or any(
        format_suffix(path.name) in _TABLE_SUFFIXES for path in nested
    ):
        table = _with_classes(name, nested, classes, "folder", sheet)
    else:
        table = Table(name, {"text": _whole_texts(nested, name), "label": classes})
        table.notes.append(f"Read each of {counted(len(nested), 'file')} as one text.")
    if loose := [path.name for path in files if path.parent == folder]:
        table.notes.append(f"Did not read the files outside the class folders: {quoted(loose)}.")
    return table


def _files(folder: Path) -> list[Path]:
    entries = sorted(path for path in folder.iterdir() if not _NOT_DATA.fullmatch(path.name))
    return [file for path in entries for file in (_files(path) if path.is_dir() else [path])]


def _with_classes(
    name: str, paths: Iterable[Path], classes: Sequence[str], title: str, sheet: SheetChoice
) -> Table:
    parts = [read_one(path, sheet) for path in paths]
    if all(len(part.columns) == 1 for part in parts):
        for part in parts:
            part.columns = {"text": part.columns[part.names[0]]}
    table = Table.stack(name, parts)
    [title] = distinct_names([title], taken=table.names)
    table.file_column = title
    table.columns[title] = [
        label for part, label in zip(parts, classes, strict=True) for _ in range(len(part))
    ]
    return table


def _whole_texts(paths: Sequence[Path], name: str) -> list[str]:
    with reading_errors(name):
        limits.check_unpacked(sum(path.stat().st_size for path in paths))
        contents = [path.read_bytes() for path in paths]
        encoding = encoding_of(b"".join(contents))  # one short file is too little to tell it by
    texts = []
    for path, content in zip(paths, contents, strict=True):
        with reading_errors(path.name):
            texts.append(decode(content, encoding).lstrip("\ufeff").rstrip("\r\n"))
    return texts


def _differences(names: Sequence[str]) -> list[str]:
    """What is left of each name without the words that all share: pos, for reviews.pos."""
    words = [_words(name) for name in names]
    shared = set(words[0]).intersection(*words)
    return [" ".join([word for word in own if word not in shared] or own) for own in words]


def _words(name: str) -> list[str]:
    name = name.removesuffix(".gz")
    stem = Path(name).stem if format_suffix(name) in FORMAT_OF_SUFFIX else name
    return re.split(r"(?<=[^._ -])[._ -]+", stem)
