"""The month of a date, as exports spell it."""

import re
from collections.abc import Iterable
from typing import NamedTuple

_YEAR, _MONTH, _DAY = r"(?P<year>(?:19|20)\d\d)", r"(?P<month>0?[1-9]|1[0-2])", r"0?[1-9]|[12]\d|3[01]"
_END = r"(?:$|[T ,])"
_PLAIN = (
    re.compile(rf"{_YEAR}[-/.年]{_MONTH}[-/.月](?:{_DAY})(?:日|{_END})"),
    re.compile(rf"(?:{_DAY})\.{_MONTH}\.{_YEAR}{_END}"),
)
_EITHER_WAY = re.compile(rf"({_DAY})[/-]({_DAY})[/-]{_YEAR}{_END}")


class Unsettled(NamedTuple):
    """A date such as 03/04/2026. Only the rest of its column can tell which number is the month."""

    first: int
    second: int
    year: int


def _month(year: int, month: int) -> str:
    return f"{year}-{month:02}"


def month_of(value: str) -> str | Unsettled:
    """The month of a date, and anything else as it is."""
    if len(value) >= 8 and value[0].isdigit():
        for pattern in _PLAIN:
            if date := pattern.match(value):
                return _month(int(date["year"]), int(date["month"]))
        if date := _EITHER_WAY.match(value):
            return Unsettled(*map(int, date.groups()))
    return value


def settled(dates: Iterable[Unsettled]) -> dict[Unsettled, str]:
    """Each date's month. If the column shows neither order, or both, the dates stay days."""
    dates = list(dates)
    day_first, month_first = (any(date[place] > 12 for date in dates) for place in (0, 1))
    if day_first == month_first:
        return {date: f"{date.first:02}/{date.second:02}/{date.year}" for date in dates}
    return {date: _month(date.year, date.second if day_first else date.first) for date in dates}
