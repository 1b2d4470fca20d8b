"""Parquet, read and written a batch at a time."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from itertools import starmap
from typing import IO, Any

from sentilab import limits
from sentilab.data.cells import cell_text
from sentilab.data.formats.unpacker import parquet_batches, unpack
from sentilab.data.sheet import CHUNK_CHARACTERS, CHUNK_ROWS, Chunk, Sheet, distinct_names
from sentilab.data.source import Source
from sentilab.errors import SentilabError


def recognises(source: Source) -> bool:
    return source.head.startswith(b"PAR1")


def read(source: Source) -> Sheet:
    parts = _parts(source)
    schema, rows = next(parts)
    names = distinct_names(schema.names)
    return Sheet("parquet", names, starmap(Chunk, parts), container=schema, stated_rows=rows)


def write(stream: IO[bytes], sheet: Sheet) -> None:
    import pyarrow as pa
    import pyarrow.parquet as pq

    with ExitStack() as stack:
        writer = None
        for chunk in sheet.chunks:
            kept = chunk.original if isinstance(chunk.original, pa.RecordBatch) else None
            fields, arrays = (list(kept.schema), kept.columns) if kept else ([], [])
            own = () if kept else zip(sheet.names, zip(*chunk.rows, strict=True), strict=False)
            for name, cells in (*own, *chunk.added.items()):
                kind = writer.schema.types[len(arrays)] if writer else None
                arrays.append(_array(name, cells, kind))
                fields.append(pa.field(name, arrays[-1].type))
            schema = pa.schema(fields, metadata=sheet.container.metadata if kept else None)
            writer = writer or stack.enter_context(pq.ParquetWriter(stream, schema))
            writer.write_batch(pa.record_batch(arrays, schema=schema))


def _parts(source: Source) -> Iterator[Any]:
    file = source.path or source.whole()
    try:
        yield from unpack(
            parquet_batches, limits.MAX_UNPACKING_MEMORY, file, CHUNK_ROWS, CHUNK_CHARACTERS
        )
    except ValueError as error:
        raise SentilabError(f"The Parquet file is damaged or cut short ({error}).") from error


def _array(name: str, cells: Sequence[Any], kind: Any) -> Any:
    """A column of the type that it had so far. One that starts out mixed or empty is text."""
    import pyarrow as pa

    if kind != pa.string():
        try:
            array = pa.array([None if cell == "" else cell for cell in cells])
            if kind is not None:
                return array.cast(kind)
            if pa.types.is_primitive(array.type) and not pa.types.is_null(array.type):
                return array
        except (pa.ArrowException, OverflowError) as error:
            if kind is not None:
                raise SentilabError(
                    f"The column {name!r} changes type part-way, which Parquet cannot hold. "
                    "Write .jsonl or .csv instead."
                ) from error
    return pa.array([None if cell is None else cell_text(cell) for cell in cells], pa.string())
