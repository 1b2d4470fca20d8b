"""Parquet, read and written a batch at a time."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import IO, Any

from sentilab import limits
from sentilab.data.cells import cell_text
from sentilab.data.sheet import CHUNK_CHARACTERS, CHUNK_ROWS, Chunk, Sheet, distinct_names
from sentilab.data.source import Source
from sentilab.errors import SentilabError


def recognises(source: Source) -> bool:
    return source.head.startswith(b"PAR1")


def read(source: Source) -> Sheet:
    import pyarrow.parquet as pq

    place = source.path or source.whole()
    with _readable(), pq.ParquetFile(place) as file:
        schema = file.schema_arrow
    return Sheet("parquet", distinct_names(schema.names), _chunks(place), container=schema)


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


def _chunks(place: Any) -> Iterator[Chunk]:
    import pyarrow.parquet as pq

    options = {"buffer_size": limits.MEGABYTE, "pre_buffer": False}
    with _readable(), pq.ParquetFile(place, **options) as file:
        texts = [field.name for field in file.schema_arrow if "string" in str(field.type)]
        with pq.ParquetFile(place, read_dictionary=texts, **options) as packed:
            for group in range(file.num_row_groups):
                size = _batch_size(packed, group)
                for batch in file.iter_batches(size, [group], use_threads=False):
                    columns = [column.to_pylist() for column in batch.columns]
                    yield Chunk(list(zip(*columns, strict=True)), original=batch)


def _batch_size(packed: Any, group: int) -> int:
    """Rows to unpack at once. A text that is stored once may be repeated in every row."""
    import pyarrow as pa
    import pyarrow.compute as pc

    stored = packed.metadata.row_group(group)
    rows = max(stored.num_rows, 1)
    average = stored.total_byte_size // rows + 1
    longest = 0
    if average <= 4 * limits.MAX_ROW_CHARACTERS:
        for column in getattr(next(packed.iter_batches(1, [group]), None), "columns", ()):
            if pa.types.is_dictionary(column.type) and "string" in str(column.type.value_type):
                longest += pc.max(pc.binary_length(column.dictionary)).as_py() or 0
    if max(average, longest) > 4 * limits.MAX_ROW_CHARACTERS:  # UTF-8 takes up to four bytes
        raise SentilabError(f"A row is over the limit of {limits.MAX_ROW_CHARACTERS:,} characters.")
    worst_case = 25 * CHUNK_CHARACTERS // (longest + 1)
    return max(1, min(CHUNK_ROWS, CHUNK_CHARACTERS // average, worst_case))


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


@contextmanager
def _readable() -> Iterator[None]:
    import pyarrow as pa

    try:
        yield
    except (pa.ArrowException, OverflowError, ValueError) as error:
        raise SentilabError(f"The Parquet file is damaged or cut short ({error}).") from error
