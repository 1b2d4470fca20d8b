"""Writing .xlsx, which is a zip of XML files: a new workbook, or more columns in a copy of one.

Libraries drop charts and the values of formulas from a workbook that they load, and write through
named temporary files. Here the cells go straight into a sheet's XML, and nothing else is touched.
"""

import datetime
import io
import math
import posixpath
import re
import zlib
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from decimal import Decimal
from functools import cache
from typing import Any
from xml.etree import ElementTree
from xml.sax.saxutils import escape, quoteattr
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile

from sentilab import limits
from sentilab.data.cells import cell_text
from sentilab.data.sheet import Row
from sentilab.errors import SentilabError

_MAX_ROWS, _MAX_COLUMNS, _MAX_BYTES = 1_048_576, 16_384, 2_000_000_000
_MAX_CELL, _MAX_TITLE = 32_767, 31  # in UTF-16 units, of which an emoji takes two
_TOO_LARGE = "The table is too large for Excel. Write .csv instead."

_SCHEMAS = "http://schemas.openxmlformats.org"
_MAIN = f'xmlns="{_SCHEMAS}/spreadsheetml/2006/main"'
_RELATION = f"{_SCHEMAS}/officeDocument/2006/relationships"
_TIME_FORMATS = {
    datetime.datetime: "yyyy-mm-dd hh:mm:ss",
    datetime.date: "yyyy-mm-dd",
    datetime.time: "hh:mm:ss",
    datetime.timedelta: "[h]:mm:ss",
}
_DAY_ZERO, _FIRST_DAY = datetime.datetime(1899, 12, 30), 61  # Excel miscounts before March 1900

# What XML cannot hold is written as _x000B_, so an underscore that starts such a code is too.
_NEEDS_CODE = re.compile(r"[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")
_ELEMENT = r"<(?P<prefix>(?:\w+:)?){0}\b(?P<attributes>[^>]*?)(?:/>|>(?P<inner>.*?)</(?:\w+:)?{0}>)"
_ROW, _CELL, _COLUMN = (re.compile(_ELEMENT.format(tag), re.DOTALL) for tag in ("row", "c", "col"))
_DIMENSION = re.compile(r'(<(?:\w+:)?dimension ref=")([A-Z]+\d+)(?::([A-Z]+)(\d+))?')


def new_workbook(sheets: Mapping[str, Iterable[Row]], hidden: Collection[str] = ()) -> bytes:
    file = io.BytesIO()
    with ZipFile(file, "w", ZIP_DEFLATED) as archive:
        for name, xml in _frame(list(sheets), hidden).items():
            archive.writestr(name, xml)
        for number, rows in enumerate(sheets.values(), 1):
            with archive.open(f"xl/worksheets/sheet{number}.xml", "w") as part:
                size = part.write(f"<worksheet {_MAIN}><sheetData>".encode())
                for y, row in enumerate(rows):
                    cells = "".join(_cell(y, x, value) for x, value in enumerate(row))
                    size += part.write(f'<row r="{y + 1}">{cells}</row>'.encode())
                    if size > _MAX_BYTES:
                        raise SentilabError(_TOO_LARGE)
                part.write(b"</sheetData></worksheet>")
    return file.getvalue()


def workbook_type(workbook: bytes) -> str:
    """.xlsx or .xlsm for a workbook that `with_columns` takes, else ""."""
    with suppress(BadZipFile, KeyError), ZipFile(io.BytesIO(workbook)) as archive:
        archive.getinfo("xl/workbook.xml")
        limits.check_unpacked(sum(part.file_size for part in archive.infolist()))
        has_macros = b"macroEnabled.main" in archive.read("[Content_Types].xml")
        return ".xlsm" if has_macros else ".xlsx"
    return ""


def with_columns(workbook: bytes, added: Mapping[int, Mapping[int, Row]]) -> bytes:
    """A copy with `added[sheet][row]` to the right of each sheet's cells. Both count from 0."""
    file = io.BytesIO()
    try:
        with ZipFile(io.BytesIO(workbook)) as old, ZipFile(file, "w", ZIP_DEFLATED) as new:
            paths = _sheet_paths(old)
            changes = {paths[sheet]: rows for sheet, rows in added.items()}
            for name in old.namelist():
                content = old.read(name)
                if rows := changes.pop(name.lower(), None):
                    content = _extend_sheet(content.decode(), rows).encode()
                new.writestr(name, content)
            if changes:
                raise KeyError(*changes)
    except (BadZipFile, LookupError, ValueError, RuntimeError, SyntaxError, zlib.error) as error:
        raise SentilabError(
            f"Cannot copy the workbook ({error}). Save it again as .xlsx, or write .csv instead."
        ) from error
    return file.getvalue()


def _sheet_paths(archive: ZipFile) -> list[str]:
    links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    paths = {x.get("Id"): posixpath.join("/xl", x.attrib["Target"])[1:].lower() for x in links}
    sheets = ElementTree.fromstring(archive.read("xl/workbook.xml")).iterfind("{*}sheets/{*}sheet")
    return [paths[id_] for sheet in sheets for key, id_ in sheet.items() if key.endswith("}id")]


def _extend_sheet(xml: str, added: Mapping[int, Row]) -> str:
    before, rows, after = re.split(r"(?<=sheetData>)", xml, maxsplit=2)
    used = (x for row in _ROW.finditer(rows) for x, cell in _cells(row) if cell["inner"])
    first = max(used, default=-1) + 1
    end, top, y = first + max(map(len, added.values())), min(added), -1

    def extend_row(row: re.Match[str]) -> str:
        nonlocal y
        y = int(_attribute(row, "r") or y + 2) - 1  # a row with no number follows the last
        if y not in added:
            return row[0]
        old, prefix = dict(_cells(row)), row["prefix"]
        # The new headings look like the heading beside them.
        is_top = y == top and first - 1 in old and all(type(x) is str for x in added[y])
        style = _attribute(old[first - 1], "s") if is_top else ""
        cells = {x: cell[0] for x, cell in old.items()}
        for x, value in enumerate(added[y], first):
            cells[x] = re.sub(r"(</?)", rf"\1{prefix}", _cell(y, x, value, style))
        attributes = re.sub(r"\sspans=\S+", "", row["attributes"])
        inner = "".join(cells[x] for x in sorted(cells))
        return f"<{prefix}row{attributes}>{inner}</{prefix}row>"

    def widen(size: re.Match[str]) -> str:
        last = max(end - 1, _column_index(size[3] or "A"))
        return f"{size[1]}{size[2]}:{_column_name(last)}{max(int(size[4] or 0), max(added) + 1)}"

    def reveal(columns: re.Match[str]) -> str:
        """A range of hidden columns, without those that are new."""
        low, high = (int(_attribute(columns, name)) for name in ("min", "max"))
        if _attribute(columns, "hidden") not in ("1", "true"):
            return columns[0]
        rest = re.sub(r"\s(min|max)=\S+?[\"']", "", columns["attributes"])
        ranges = (low, min(high, first)), (max(low, end + 1), high)
        tag = f"<{columns['prefix']}col"
        return "".join(f'{tag} min="{a}" max="{b}"{rest}/>' for a, b in ranges if a <= b)

    before = _COLUMN.sub(reveal, _DIMENSION.sub(widen, before))
    return before + _ROW.sub(extend_row, rows) + after


def _cells(row: re.Match[str]) -> Iterator[tuple[int, re.Match[str]]]:
    """Each cell of a row with its column. A cell with no address follows the last."""
    x = -1
    for cell in _CELL.finditer(row["inner"] or ""):
        letters = _attribute(cell, "r").rstrip("0123456789")
        x = _column_index(letters) if letters else x + 1
        yield x, cell


def _attribute(element: re.Match[str], name: str) -> str:
    found = re.search(rf"\s{name}\s*=\s*[\"'](\w*)", element["attributes"])
    return found[1] if found else ""


@cache
def _column_index(letters: str) -> int:
    return sum((ord(c) - 64) * 26**power for power, c in enumerate(letters.upper()[::-1])) - 1


@cache
def _column_name(x: int) -> str:
    return (_column_name(x // 26 - 1) if x >= 26 else "") + chr(65 + x % 26)


def _cell(y: int, x: int, value: Any, style: str = "") -> str:
    """A cell's XML. What Excel cannot hold exactly, such as a 16-digit id, is written as text."""
    if y >= _MAX_ROWS or x >= _MAX_COLUMNS:
        raise SentilabError(_TOO_LARGE)
    start = f'<c r="{_column_name(x)}{y + 1}"' + (f' s="{style}"' if style else "")
    if isinstance(value, bool):
        return f'{start} t="b"><v>{value:d}</v></c>'
    if (isinstance(value, int) and abs(value) < 10**15) or (
        isinstance(value, float | Decimal) and math.isfinite(value)
    ):
        return f"{start}><v>{value}</v></c>"
    if (days := _days(value)) is not None:
        number = next(n for n, kind in enumerate(_TIME_FORMATS, 1) if isinstance(value, kind))
        return f'{start} s="{number}"><v>{days}</v></c>'
    text = cell_text(value).encode(errors="backslashreplace").decode()  # half an emoji is spelt out
    if (length := _length(text)) > _MAX_CELL:
        raise SentilabError(
            f"Row {y + 1:,} has a cell of {length:,} characters, and Excel holds only "
            f"{_MAX_CELL:,}. Write .csv instead."
        )
    text = escape(_NEEDS_CODE.sub(lambda found: f"_x{ord(found[0]):04X}_", text))
    return text and f'{start} t="inlineStr"><is><t xml:space="preserve">{text}</t></is></c>'


def _days(value: Any) -> float | None:
    """A date or a time as Excel's count of days, if it has one."""
    day = datetime.timedelta(days=1)
    if isinstance(value, datetime.timedelta):
        return value / day
    if isinstance(value, datetime.time):
        return (datetime.datetime.combine(_DAY_ZERO, value, None) - _DAY_ZERO) / day
    if not isinstance(value, datetime.date):
        return None
    time = value.time() if isinstance(value, datetime.datetime) else datetime.time()
    days = (datetime.datetime.combine(value, time) - _DAY_ZERO) / day
    return days if days >= _FIRST_DAY else None


def _length(text: str) -> int:
    return len(text.encode("utf-16-le")) // 2


def _legal_titles(titles: Iterable[str]) -> list[str]:
    """Names for sheets that Excel accepts, numbered where two would be the same."""
    taken: dict[str, str] = {}
    for title in titles:
        legal = re.sub(r"[][:*?/\\\x00-\x1f]|^'", "_", title).encode("utf-16-le")
        for copy in range(1, len(taken) + 2):
            ending = f" ({copy})" if copy > 1 else ""
            cut = legal[: 2 * (_MAX_TITLE - len(ending))].decode("utf-16-le", errors="ignore")
            if (name := (cut.rstrip("'") or "Sheet") + ending).casefold() not in taken:
                break
        taken[name.casefold()] = name
    return list(taken.values())


def _frame(titles: list[str], hidden: Collection[str]) -> dict[str, str]:
    """The files of a workbook other than its sheets."""

    def links(targets: Mapping[str, str]) -> str:
        listed = "".join(
            f'<Relationship Id="rId{n}" Type="{_RELATION}/{kind}" Target="{path}"/>'
            for n, (path, kind) in enumerate(targets.items(), 1)
        )
        return (
            f'<Relationships xmlns="{_SCHEMAS}/package/2006/relationships">{listed}</Relationships>'
        )

    parts = {f"worksheets/sheet{n}.xml": "worksheet" for n in range(1, len(titles) + 1)}
    parts["styles.xml"] = "styles"
    types = "".join(
        f'<Override PartName="/xl/{path}" ContentType='
        f'"application/vnd.openxmlformats-officedocument.spreadsheetml.{kind}+xml"/>'
        for path, kind in (parts | {"workbook.xml": "sheet.main"}).items()
    )
    states = ["hidden" if title in hidden else "visible" for title in titles]
    sheets = "".join(
        f'<sheet name={quoteattr(title)} sheetId="{n}" state="{states[n - 1]}" r:id="rId{n}"/>'
        for n, title in enumerate(_legal_titles(titles), 1)
    )
    codes = dict(enumerate(_TIME_FORMATS.values(), 164))  # lower numbers are Excel's own
    formats = "".join(f'<numFmt numFmtId="{n}" formatCode="{code}"/>' for n, code in codes.items())
    styles = "".join(f'<xf numFmtId="{n}" xfId="0" applyNumberFormat="1"/>' for n in (0, *codes))
    return {
        "[Content_Types].xml": f'<Types xmlns="{_SCHEMAS}/package/2006/content-types">'
        '<Default Extension="rels" '
        f'ContentType="application/vnd.openxmlformats-package.relationships+xml"/>{types}</Types>',
        "_rels/.rels": links({"xl/workbook.xml": "officeDocument"}),
        "xl/_rels/workbook.xml.rels": links(parts),
        "xl/workbook.xml": f'<workbook {_MAIN} xmlns:r="{_RELATION}"><bookViews>'
        f'<workbookView activeTab="{states.index("visible")}"/></bookViews>'
        f"<sheets>{sheets}</sheets></workbook>",
        "xl/styles.xml": f"<styleSheet {_MAIN}><numFmts>{formats}</numFmts>"
        '<fonts><font><sz val="11"/><name val="Calibri"/></font></fonts>'
        '<fills><fill><patternFill patternType="none"/></fill>'
        '<fill><patternFill patternType="gray125"/></fill></fills><borders><border/></borders>'
        f"<cellStyleXfs><xf/></cellStyleXfs><cellXfs>{styles}</cellXfs>"
        '<cellStyles><cellStyle name="Normal" xfId="0" builtinId="0"/></cellStyles></styleSheet>',
    }
