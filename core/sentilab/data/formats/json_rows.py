"""JSON and JSON Lines. A nested value is a column with a dotted name, such as review.text."""

import json
import re
from collections.abc import Iterable, Iterator
from itertools import chain, tee
from typing import IO, Any

from sentilab import limits
from sentilab.data.cells import cell_text, quoted
from sentilab.data.clues import is_column_name
from sentilab.data.labels import sentiment
from sentilab.data.sheet import Chunk, Row, Sheet, batched
from sentilab.data.source import Source
from sentilab.errors import SentilabError

Record = dict[str, Any]

_LINE_SUFFIXES = (".jsonl", ".ndjson")
_OPENING = re.compile(r'\s*(\{\s*"[^\n]*"\s*:|\[\s*(\{\s*"|\[\s*["\d]|"[^"\n]*"\s*[,\]]))')
_ASSIGNMENT = re.compile(r"""\s*(\w+ +){,2}[\w$.\[\]"']{1,200} *[=(]\s*(?=[\[{])""")
_encode = json.JSONEncoder(ensure_ascii=False, default=cell_text).encode


def recognises(source: Source) -> bool:
    opening = source.opening[len(_script_start(source)) :]
    return source.suffix in (".json", *_LINE_SUFFIXES) or bool(_OPENING.match(opening))


def read(source: Source) -> Sheet:
    script = _script_start(source)
    if not script and _one_value_a_line(source):
        lines = enumerate(source.lines(), 1)
        return _sheet("jsonl", (_record(_parse(line, n)) for n, line in lines if line.strip()))
    text = source.text()
    if script:
        text = "\n" * script.count("\n") + text[len(script) :].rstrip("); \r\n")
    limits.check_unpacked(cells=sum(map(text.count, ",[{")))
    document = _parse(text)
    found = _record_lists(document)
    if not found:
        return _sheet("json", _records_of(document))
    longest = max(found, key=lambda path: len(found[path]))
    sheet = _sheet("json", found.pop(longest))
    sheet.container = document
    if found:
        sheet.notes.append(f"Read the list {longest!r}, the longest, and not {quoted(found)}.")
    return sheet


def write_lines(stream: IO[bytes], sheet: Sheet) -> None:
    for chunk in sheet.chunks:
        stream.write(_bytes("".join(_encode(r) + "\n" for r in _scored_records(sheet, chunk))))


def write_document(stream: IO[bytes], sheet: Sheet) -> None:
    records = [record for chunk in sheet.chunks for record in _scored_records(sheet, chunk)]
    # A document that was read holds these very records, which now have their scores.
    document = sheet.container if sheet.format == "json" and sheet.container else records
    stream.write(_bytes(json.dumps(document, ensure_ascii=False, default=cell_text, indent=1)))


def _script_start(source: Source) -> str:
    """What stands before the JSON in a script: `window.tweets = `, or else nothing."""
    found = _ASSIGNMENT.match(source.opening)
    return found[0] if found else ""


def _one_value_a_line(source: Source) -> bool:
    first, *rest = re.split(r"[\r\n]+", source.opening.strip(), maxsplit=1)
    try:
        value = json.loads(first)
    except (ValueError, RecursionError):
        return source.suffix in _LINE_SUFFIXES and first != "{" and not first.startswith("[")
    return bool(rest) or (source.suffix in _LINE_SUFFIXES and isinstance(value, dict))


def _parse(text: str, line: int | None = None) -> Any:
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        near = text[max(0, error.pos - 20) : error.pos + 20].strip()
        raise SentilabError(
            f"Line {line or error.lineno:,} is not valid JSON near {near!r}: {error.msg}."
        ) from error
    except ValueError as error:
        raise SentilabError(f"The JSON holds a value that cannot be read: {error}.") from error


def _record_lists(value: Any, path: str = "") -> dict[str, list[Record]]:
    """The lists of objects in a document, by their dotted paths."""
    if isinstance(value, list):
        return {path: value} if value and all(isinstance(x, dict) for x in value) else {}
    if not isinstance(value, dict) or {"columns", "data"} <= value.keys():
        return {}
    nested = (_record_lists(inner, f"{path}.{key}".lstrip(".")) for key, inner in value.items())
    return {path: records for lists in nested for path, records in lists.items()}


def _records_of(document: Any) -> Iterable[Record]:
    """The rows of a document that is not a list of objects."""
    match document:
        case [[*names], *rows] if any(is_column_name(cell_text(name)) for name in names):
            document = {"columns": names, "data": rows}
    if not isinstance(document, dict):
        return map(_record, document if isinstance(document, list) else [document])
    values = list(document.values())
    match document:
        case {"columns": [*names], "data": [*rows]} if all(
            isinstance(row, list) and len(row) == len(names) for row in rows
        ):
            return (dict(zip(map(str, names), row, strict=True)) for row in rows)
    if all(isinstance(value, list) for value in values):
        if len(set(map(len, values))) > 1 or all(sentiment(key) is not None for key in document):
            return ({"text": text, "label": key} for key in document for text in document[key])
        return (dict(zip(document, row, strict=True)) for row in zip(*values, strict=True))
    if not all(isinstance(value, dict) for value in values):
        return [document]
    keys = dict.fromkeys(chain.from_iterable(values))
    if all(map(str.isdigit, keys)):  # pandas' default: column -> row number -> cell
        return ({name: cells.get(key) for name, cells in document.items()} for key in keys)
    return ({"key": key} | record for key, record in document.items())


def _record(value: Any) -> Record:
    if isinstance(value, list):
        return {f"column {position}": cell for position, cell in enumerate(value)}
    return value if isinstance(value, dict) else {"text": value}


def _sheet(kind: str, records: Iterable[Record]) -> Sheet:
    names: list[str] = []
    seen: set[str] = set()

    def row(record: Record) -> Row:
        cells = _flatten(record)
        if not seen.issuperset(cells):
            names.extend(name for name in cells if name not in seen)
            seen.update(cells)
        return list(map(cells.get, names))

    if isinstance(records, list):  # with all at hand, a key that first comes late is known too
        for record in records:
            row(record)
            limits.check_unpacked(cells=len(records) * len(names))

    def chunks() -> Iterator[Chunk]:
        ahead, behind = tee(records)
        for rows in batched(map(row, ahead)):
            limits.check_unpacked(cells=len(rows) * len(names))
            full: list[Row] = [[*row, *[None] * (len(names) - len(row))] for row in rows]
            yield Chunk(full, original=[next(behind) for _ in rows])

    return Sheet(kind, names, chunks())


def _flatten(record: Record) -> Record:
    if dict not in map(type, record.values()):
        return record
    flat: Record = {}
    for key, value in record.items():
        if isinstance(value, dict):
            flat |= {f"{key}.{name}": cell for name, cell in _flatten(value).items()}
        else:
            flat[key] = value
    return flat


def _scored_records(sheet: Sheet, chunk: Chunk) -> list[Record]:
    records = chunk.original
    if not isinstance(records, list):
        records = [dict(zip(sheet.names, row, strict=True)) for row in chunk.rows]
    for name, cells in chunk.added.items():
        for record, cell in zip(records, cells, strict=True):
            if name in record:
                raise SentilabError(f"A row already has the key {name!r}. Rename it, then score.")
            record[name] = cell
    return records


def _bytes(text: str) -> bytes:
    return text.encode(errors="backslashreplace")  # half an emoji becomes JSON's own escape
