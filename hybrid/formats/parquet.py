"""Parquet files, read and written a batch at a time."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import count, islice
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from hybrid.formats.source import Entry, Source

_GROUP = 20_000  # rows
_TYPES = {str: pa.string(), int: pa.int64(), float: pa.float64(), bool: pa.bool_()}


def _plain(value: Any) -> Any:
    """What JSON can hold."""
    if value is None or isinstance(value, str | int):
        return value
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if isinstance(value, dict):
        return {name: _plain(item) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    return value.isoformat() if hasattr(value, "isoformat") else str(value)


def _values(column: Any) -> list[Any]:
    if getattr(column.type, "unit", None) == "ns":  # finer than Python's own times
        column = column.cast(pa.string())
    return [_plain(value) for value in column.to_pylist()]


def read_parquet(source: Source) -> Iterator[Entry]:
    numbers = count(1)
    try:
        with source.open() as file:
            table = pq.ParquetFile(file, buffer_size=2**20, pre_buffer=False)
            for batch in table.iter_batches(batch_size=1000, use_threads=False):
                names = batch.schema.names
                for values in zip(*map(_values, batch.columns), strict=True):
                    yield Entry(next(numbers), dict(zip(names, values, strict=True)))
    except (pa.ArrowException, OSError, UnicodeError) as error:
        raise source.fault(f"this Parquet file cannot be read ({error}). Export it again.") from None


def _array(values: Sequence[Any], kind: type) -> Any:
    if kind is str:  # half a surrogate pair becomes one "?", which moves no span
        values = [None if value is None else str(value).encode(errors="replace") for value in values]
    return pa.array(values, _TYPES[kind])


def write_parquet(path: Path, kinds: Mapping[str, type], rows: Iterable[Sequence[Any]]) -> None:
    schema, rest = pa.schema([(name, _TYPES[kind]) for name, kind in kinds.items()]), iter(rows)
    with path.open("wb") as file, pq.ParquetWriter(file, schema) as writer:
        while group := list(islice(rest, _GROUP)):
            columns = map(_array, zip(*group, strict=True), kinds.values())
            writer.write_batch(pa.record_batch(list(columns), schema=schema))
