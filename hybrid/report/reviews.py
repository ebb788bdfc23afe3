"""The reviews that the page holds: all of a small file, and a random sample of a large one."""

import heapq
import random
from collections.abc import Sequence
from typing import Any

from hybrid.records import Opinion, Record
from hybrid.report.breakdown import Column, cells_of
from hybrid.report.figures import Mention
from hybrid.report.spans import placed

MOST_CHARACTERS = 20_000_000  # keeps the page within what a browser opens readily


class Sample:
    """Each row draws a lot, and the highest lots stay. The same file always gives the same sample."""

    def __init__(self, size: int) -> None:
        self._size, self._lots = size, random.Random(0)
        self._kept: list[tuple[float, int, Record]] = []
        self._seen = self._characters = 0
        self._bar = -1.0

    def add(self, record: Record) -> None:
        self._seen += 1
        if (lot := self._lots.random()) > self._bar:
            heapq.heappush(self._kept, (lot, self._seen, record))
            self._characters += len(record.text)
            while len(self._kept) > self._size or self._characters > MOST_CHARACTERS:
                self._bar, _, dropped = heapq.heappop(self._kept)
                self._characters -= len(dropped.text)

    def records(self) -> list[Record]:
        return [record for _, _, record in sorted(self._kept, key=lambda entry: entry[1])]


def opinion_json(opinion: Opinion) -> dict[str, Any]:
    """The opinion as its record spells it, and what the page filters it by."""
    mention = Mention.of(opinion)
    keys = {"topic": mention.topic, "term": mention.term, "polarity": mention.polarity, "cell": mention.cell}
    return {name: value for name, value in (opinion.to_json() | keys).items() if value is not None}


def review_json(record: Record, columns: Sequence[Column]) -> dict[str, Any]:
    cells = cells_of(record)
    return {
        "id": str(record.id),
        "text": record.text,
        "lang": record.lang,
        "status": record.status,
        "error": record.error,
        "groups": [column.label(cells.get(column.name)) for column in columns],
        "opinions": [opinion_json(opinion) for opinion in placed(record)],
    }
