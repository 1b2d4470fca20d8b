"""Small files that unpack to huge ones are refused, in a process with little memory and time."""

import gzip
import os
import subprocess
import sys
import zipfile

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import xlsxwriter

from sentilab import limits

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="caps memory with setrlimit")

READ = """
import resource, sys
resource.setrlimit(resource.RLIMIT_DATA, (1_500_000_000, 1_500_000_000))
resource.setrlimit(resource.RLIMIT_CPU, (20, 20))
from sentilab.data import read_file
from sentilab.errors import SentilabError
try:
    read_file(sys.argv[1])
except SentilabError as error:
    print(error)
"""


def gzipped(start, piece):
    """Four gigabytes of `piece`, as gzip members joined end to end."""
    member = gzip.compress(piece * (limits.MEGABYTE // len(piece)))
    return lambda path: path.write_bytes(gzip.compress(start) + member * 4000)


def inflated_workbook(path):
    with (
        zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
        archive.open("xl/worksheets/sheet1.xml", "w") as part,
    ):
        for _ in range(limits.MAX_UNPACKED_BYTES // limits.MEGABYTE + 1):
            part.write(b" " * limits.MEGABYTE)


def sparse_workbook(path):
    with xlsxwriter.Workbook(path) as book:
        sheet = book.add_worksheet()
        sheet.write("A1", "text")
        sheet.write("XFD1048576", "far away")


def repeated_workbook(path):
    with xlsxwriter.Workbook(path) as book:
        book.add_worksheet().write_column("A1", ["word " * 6000] * 60_000)


def repeated_parquet(path):
    texts = pa.DictionaryArray.from_arrays([0] * 100_000, ["word " * 30_000])
    pq.write_table(pa.table({"text": texts}), path, store_schema=False)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (gzipped(b"text,label\n", b"a"), "Line 2 is over the limit"),
        (gzipped(b"text,label\n", b"word " * 9999 + b",1\n"), "once unpacked"),
        (gzipped(b'[{"text": "', b"a"), "once unpacked"),
        (inflated_workbook, "once unpacked"),
        (sparse_workbook, "once unpacked"),
        (repeated_workbook, "once unpacked"),
        (repeated_parquet, "once unpacked"),
    ],
)
def test_too_much_is_refused(tmp_path, make, message):
    make(tmp_path / "upload")
    done = subprocess.run(
        [sys.executable, "-c", READ, tmp_path / "upload"],
        env=os.environ | {"OPENBLAS_NUM_THREADS": "1", "ARROW_DEFAULT_MEMORY_POOL": "system"},
        capture_output=True,
        text=True,
        timeout=60,
    )
    assert message in done.stdout, done.stderr
