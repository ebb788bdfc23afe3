"""A run's unit of work: a fixed stretch of rows, and what became of it."""

import gc
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import cache
from typing import TYPE_CHECKING, NamedTuple

from hybrid.formats.json_files import json_line
from hybrid.records import Row, Task

if TYPE_CHECKING:
    from hybrid.store import BallotStore
    from hybrid.system import System

CHUNK_ROWS = 1000  # enough for a voter to sort into batches of like length
_CHUNK_CHARACTERS = 2_000_000  # so that long reviews do not multiply the memory


class Chunk(NamedTuple):
    number: int
    rows: list[Row]


class Outcome(NamedTuple):
    number: int
    lines: bytes  # the records, as JSON Lines
    counts: dict[str, int]  # by status
    retry: int  # rows on which a voter failed, and might not again
    error: str | None  # the first, with its row's ID


def chunked(rows: Iterable[Row], size: int) -> Iterator[Chunk]:
    """The boundaries depend on the rows alone, so a resumed run gives its models the same batches."""
    chunk, characters = Chunk(0, []), 0
    for row in rows:
        chunk.rows.append(row)
        characters += len(row.text)
        if len(chunk.rows) == size or characters >= _CHUNK_CHARACTERS:
            yield chunk
            chunk, characters = Chunk(chunk.number + 1, []), 0
    if chunk.rows:
        yield chunk


@cache
def _spare_the_models() -> None:
    """Once they are loaded. Searching their objects for garbage takes a quarter of the time outside them."""
    gc.freeze()


def predict_chunk(system: "System", chunk: Chunk, task: Task, store: "BallotStore | None") -> Outcome:
    records = system.predict(chunk.rows, task=task, store=store)
    _spare_the_models()
    faulty = [(row, record) for row, record in zip(chunk.rows, records, strict=True) if record.error]
    return Outcome(
        chunk.number,
        b"".join(json_line(record.to_json()) for record in records),
        dict(Counter(record.status for record in records)),
        sum(system.router.route(row, task, None, None).error is None for row, _ in faulty),
        next((f"ID {record.id}: {record.error}" for _, record in faulty), None),
    )
