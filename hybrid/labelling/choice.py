"""Choosing the rows that most deserve a person's time."""

from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from hybrid.labelled import lot
from hybrid.records import Record

_EMPTY_SHARE = 0.2


class Choice(NamedTuple):
    doubtful: list[Record]  # the least certain first
    empty: list[Record]
    rows: int  # in the whole file

    def records(self) -> list[Record]:
        return self.doubtful + self.empty


def certainty(record: Record) -> float | None:
    """A row is as certain as its least certain opinion."""
    return min((o.confidence for o in record.opinions if o.confidence is not None), default=None)


def _rank(record: Record) -> tuple[bool, float, float]:
    """Confidence has two decimals, so ties are many. Lots spread them over the file."""
    sure = certainty(record)
    return sure is None, sure or 0, lot(record.text)


def _first(by_text: dict[str, Record], count: int) -> list[Record]:
    return sorted(by_text.values(), key=_rank)[:count]


def least_certain(records: Iterable[Record], count: int) -> Choice:
    """Up to `count` rows with different texts. Rows that were not read have nothing to correct.

    A row without opinions has no Confidence, yet it is where whole reviews get missed. So such rows are
    drawn by lot for their share of the file, up to a fifth of the places.
    """
    kept: dict[bool, dict[str, Record]] = {True: {}, False: {}}
    seen: Counter[bool | None] = Counter()
    for record in records:
        if record.status == "failed" or not record.text.strip():
            seen[None] += 1
            continue
        found = bool(record.opinions)
        seen[found] += 1
        kept[found].setdefault(record.text, record)
        if len(kept[found]) > 2 * count:
            kept[found] = {one.text: one for one in _first(kept[found], count)}

    share = min(_EMPTY_SHARE, seen[False] / (seen[False] + seen[True] or 1))
    places = max(round(share * count), count - len(kept[True]))
    empty = _first(kept[False], places)
    return Choice(_first(kept[True], count - len(empty)), empty, seen.total())
