"""Workbooks and Parquet, unpacked in a process of their own, with capped memory and time.

A few bytes of either can ask for terabytes, in more ways than a check of their headers could
foresee. This file is also that process's script, so it imports nothing of Sentilab's.
"""

import contextlib
import io
import os
import pickle
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from typing import Any

_SECONDS_A_PART = 120
_LEAN = {"ARROW_DEFAULT_MEMORY_POOL": "system", "OPENBLAS_NUM_THREADS": "1"}  # reserve no memory


def unpack(reader: Callable[..., Iterator[Any]], memory: int, *arguments: Any) -> Iterator[Any]:
    """What a reader below yields. Raises MemoryError past a cap, and ValueError on a bad file."""
    with subprocess.Popen(
        [sys.executable, "-P", __file__, reader.__name__, str(memory)],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        env=os.environ | _LEAN,
    ) as process:
        assert process.stdin and process.stdout
        try:
            with process.stdin:
                pickle.dump(arguments, process.stdin)
            while (part := pickle.load(process.stdout)) is not None:
                if isinstance(part, Exception):
                    raise part
                yield part
        except (EOFError, BrokenPipeError, pickle.UnpicklingError) as error:
            raise MemoryError from error  # native code aborts where it is denied memory
        finally:
            process.kill()


def workbook_sheets(file: bytes, most_cells: int) -> Iterator[Any]:
    """One part: for each sheet its title, whether it is visible, where it starts, and its rows."""
    from python_calamine import CalamineWorkbook, CellError, SheetVisibleEnum

    book, sheets = CalamineWorkbook.from_filelike(io.BytesIO(file)), []
    for about in book.sheets_metadata:
        sheet = book.get_sheet_by_name(about.name, load_merged_cells=False)
        if (most_cells := most_cells - sheet.height * sheet.width) < 0:
            raise MemoryError
        rows = [
            [cell.value if type(cell) is CellError else cell for cell in row]
            for row in sheet.to_python(preserve_errors=True)
        ]
        visible = about.visible == SheetVisibleEnum.Visible
        sheets.append((about.name, visible, sheet.start or (0, 0), rows))
    yield sheets


def parquet_batches(source: Any, most_rows: int, usual_bytes: int) -> Iterator[Any]:
    """The schema and the number of rows, then each batch as Python's rows and as Arrow's."""
    import pyarrow.parquet as pq

    with pq.ParquetFile(source, buffer_size=2**20, pre_buffer=False) as file:
        yield file.schema_arrow, file.metadata.num_rows
        for group in range(file.num_row_groups):
            stored = file.metadata.row_group(group)
            rows = min(most_rows, 1 + usual_bytes * stored.num_rows // (stored.total_byte_size + 1))
            for batch in file.iter_batches(rows, [group], use_threads=False):
                yield list(zip(*(c.to_pylist() for c in batch.columns), strict=True)), batch


def _serve(reader: Callable[..., Iterator[Any]], memory: int) -> None:
    out, last = sys.stdout.buffer, None
    try:
        _cap(memory)
        for part in reader(*pickle.load(sys.stdin.buffer)):
            if len(message := pickle.dumps(part)) > memory // 4:
                raise MemoryError
            out.write(message)
            out.flush()
            _cap(memory)
    except BaseException as error:  # a panic in Rust is no Exception
        last = MemoryError() if isinstance(error, MemoryError) else ValueError(str(error))
    pickle.dump(last, out)


def _cap(memory: int) -> None:
    if sys.platform == "linux":  # other systems have no such caps, or do not enforce them
        import resource

        caps = {
            resource.RLIMIT_CORE: 0,
            resource.RLIMIT_CPU: int(time.process_time()) + _SECONDS_A_PART,
            resource.RLIMIT_DATA: memory,
        }
        for kind, most in caps.items():
            with contextlib.suppress(ValueError):  # a tighter cap is already in force
                resource.setrlimit(kind, (most, resource.getrlimit(kind)[1]))


if __name__ == "__main__":
    _serve(globals()[sys.argv[1]], int(sys.argv[2]))
