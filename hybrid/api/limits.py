"""How much a server takes on."""

from collections.abc import Iterable
from dataclasses import dataclass

from hybrid.records import Row

MAX_BODY_BYTES = 4_000_000
MAX_TEXTS = 1000
_LEAST_TEXT = 32  # so that empty texts fill a queue too
LEAST_REQUEST = 1000  # each holds a connection, and a process may often open only 1,024


@dataclass(frozen=True)
class Limits:
    """`queue` and `batch` are in characters, since both work and memory grow with them."""

    queue: int = 500_000
    batch: int = 8_000
    drain_seconds: float = 60

    @property
    def request(self) -> int:
        """The largest request still leaves room for others."""
        return self.queue // 2


def size(row: Row) -> int:
    return sum(max(len(part), _LEAST_TEXT) for part in (row.text, *(row.aspects or ())))


def request_size(rows: Iterable[Row]) -> int:
    return max(sum(map(size, rows)), LEAST_REQUEST)
