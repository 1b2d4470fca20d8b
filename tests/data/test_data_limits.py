"""Small files that unpack to huge ones are refused, in a process with little memory and time."""

import gzip
import json
import os
import struct
import subprocess
import sys
import zipfile

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import xlsxwriter

from sentilab import limits
from sentilab.data import read_table

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="caps memory with setrlimit")

READ = """
import io, resource, sys
resource.setrlimit(resource.RLIMIT_DATA, (1_500_000_000, 1_500_000_000))
resource.setrlimit(resource.RLIMIT_CPU, (20, 20))
from sentilab import limits
from sentilab.data import annotate, read_file
from sentilab.errors import SentilabError
limits.MAX_UNPACKING_MEMORY = 400_000_000
try:
    if sys.argv[2] == "score":
        annotate(sys.argv[1], io.BytesIO(), lambda texts: {"copy": texts})
    else:
        read_file(sys.argv[1])
except SentilabError as error:
    print(error)
assert resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss < 500_000  # kilobytes
"""


def gzipped(start, piece):
    """Four gigabytes of `piece`, as gzip members joined end to end."""
    member = gzip.compress(piece * (limits.MEGABYTE // len(piece)))
    return lambda path: path.write_bytes(gzip.compress(start) + member * 4000)


def ods(rows, columns):
    """A text with its label, and then a cell that is repeated down and across."""
    cell = '<table:table-cell office:value-type="string" {}><text:p>{}</text:p></table:table-cell>'
    content = (
        '<office:document-content><office:body><office:spreadsheet><table:table table:name="A">'
        f"<table:table-row>{cell.format('', 'text')}{cell.format('', 'label')}</table:table-row>"
        f'<table:table-row table:number-rows-repeated="{rows}">'
        + cell.format(f'table:number-columns-repeated="{columns}"', "word " * 200)
        + "</table:table-row></table:table></office:spreadsheet></office:body>"
        "</office:document-content>"
    )

    def make(path):
        with zipfile.ZipFile(path, "w") as archive:
            archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
            archive.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
            archive.writestr("content.xml", content)

    return make


def xls(row, column):
    """An Excel 97 workbook with a number in its first cell and another in this one."""

    def record(kind, form="", *values):
        return struct.pack("<HH" + form, kind, struct.calcsize("<" + form), *values)

    def start(part):
        return record(0x809, "HH12x", 0x600, part)

    def entry(name, kind, child, sector, size):
        name = (name + "\0").encode("utf-16-le")
        return struct.pack("<64sHBBiii36xiQ", name, len(name), kind, 1, -1, -1, child, sector, size)

    book = start(5) + record(0x85, "IHBBc", 37, 0, 1, 0, b"A") + record(0xA) + start(16)
    book += record(0x203, "HHHd", 0, 0, 0, 7) + record(0x203, "HHHd", row, column, 0, 8)
    header = bytes.fromhex("d0cf11e0a1b11ae1") + struct.pack(
        "<16x5H6x10i", 62, 3, 0xFFFE, 9, 6, 0, 1, 1, 0, 4096, -2, 0, -2, 0, 0
    )
    chain = struct.pack("<10i", -3, -2, *range(3, 10), -2)
    folder = entry("Root Entry", 5, 1, -2, 0) + entry("Workbook", 2, -1, 2, 4096)
    sectors = header.ljust(512, b"\xff") + chain.ljust(512, b"\xff") + folder.ljust(512, b"\0")
    return lambda path: path.write_bytes(sectors + (book + record(0xA)).ljust(4096, b"\0"))


def sparse_workbook(path):
    with xlsxwriter.Workbook(path) as book:
        sheet = book.add_worksheet()
        sheet.write("A1", "text")
        sheet.write("CA1048576", "far away")


def repeated_workbook(path):
    with xlsxwriter.Workbook(path) as book:
        book.add_worksheet().write_column("A1", ["word " * 6000] * 60_000)


def parquet(column):
    return lambda path: pq.write_table(
        pa.table({"text": column()}), path, store_schema=False, compression="zstd"
    )


def repeated():
    return pa.DictionaryArray.from_arrays([0] * 100_000, ["word " * 30_000])


def many_keys(path):
    path.write_text('{"text": "a"}\n' * 4000 + json.dumps(dict.fromkeys(range(99_999), 0)))


UNPACKED = "once unpacked"
TOO_MUCH = {
    "endless line": ("score", gzipped(b"text,label\n", b"a"), "Line 2 is over the limit"),
    "endless blanks": ("score", gzipped(b'{"text": "a"}\n{}\n', b" \n"), "Too many blank lines"),
    "endless rows": ("read", gzipped(b"", b'{"a": 1}\n'), UNPACKED),
    "endless document": ("score", gzipped(b'[{"text": "', b"a"), UNPACKED),
    "many keys": ("score", many_keys, UNPACKED),
    "sparse xlsx": ("read", sparse_workbook, UNPACKED),
    "repeated xlsx": ("read", repeated_workbook, UNPACKED),
    "sparse xls": ("read", xls(65_535, 1000), UNPACKED),
    "vast xls": ("read", xls(65_535, 65_535), "stray cells"),
    "repeated ods": ("read", ods(1_000_000, 20), UNPACKED),
    "repeated parquet": ("read", parquet(repeated), UNPACKED),
    "nested parquet": (
        "score",
        parquet(lambda: pa.ListArray.from_arrays([0, 100_000], repeated())),
        UNPACKED,
    ),
    "empty parquet rows": ("read", parquet(lambda: pa.nulls(limits.MAX_CELLS + 1)), UNPACKED),
}


@pytest.mark.parametrize("name", TOO_MUCH)
def test_too_much_is_refused(tmp_path, name):
    task, make, message = TOO_MUCH[name]
    make(tmp_path / "upload")
    done = subprocess.run(
        [sys.executable, "-c", READ, tmp_path / "upload", task],
        env=os.environ | {"OPENBLAS_NUM_THREADS": "1", "ARROW_DEFAULT_MEMORY_POOL": "system"},
        capture_output=True,
        text=True,
        timeout=60,
    )
    assert message in done.stdout, done.stderr
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize(
    ("make", "rows"), [(xls(1, 1), [["7", ""], ["", "8"]]), (ods(3, 2), [["word " * 200] * 2] * 3)]
)
def test_the_same_workbooks_are_read_at_a_usual_size(tmp_path, make, rows):
    make(tmp_path / "upload")
    assert read_table(tmp_path / "upload").head() == rows
