"""The figures for each value of a column, and the choice of columns worth showing."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from hybrid.errors import InputError
from hybrid.records import Record
from hybrid.report.dates import Unsettled, month_of, settled
from hybrid.report.figures import Figures, Ledger, Mention

MOST_COLUMNS = 50
MOST_VALUES, MOST_NAMED_VALUES = 1_000, 10_000
BLANK, OTHERS = "(blank)", "(all others)"

_LONGEST_VALUE = 200
_OURS = ("Lang", "Domain")
_ORDERED = re.compile(r"-?\d+(\.\d+)?|\d{4}-\d\d")


def cells_of(record: Record) -> dict[str, Any]:
    return {**record.columns, "Lang": record.lang, "Domain": record.domain}


def _key(value: object) -> str | Unsettled:
    return month_of(("" if value is None else str(value).strip())[:_LONGEST_VALUE] or BLANK)


@dataclass(slots=True)
class Group:
    rows: int = 0
    figures: Figures = field(default_factory=Figures)
    complaints: Ledger[str] = field(default_factory=lambda: Ledger(128))

    def add(self, rows: int, figures: Figures, complaints: Sequence[tuple[str, Figures]]) -> None:
        self.rows += rows
        self.figures.add(figures)
        for topic, own in complaints:
            self.complaints.add(topic, own)

    def to_json(self) -> dict[str, Any]:
        complaint = next((topic for topic, _ in self.complaints.top(1)), None)
        return {"rows": self.rows, "complaint": complaint, **self.figures.to_json()}


class Column:
    def __init__(self, name: str, named: bool) -> None:
        self.name, self.named = name, named
        self.abandoned = False  # it has too many values to be a grouping
        self._groups: dict[str, Group] = {}
        self._days: dict[Unsettled, Group] = {}
        self._months: dict[Unsettled, str] = {}

    def group(self, value: object) -> Group:
        key = _key(value)
        if isinstance(key, Unsettled):
            return self._days.get(key) or self._days.setdefault(key, Group())
        if key not in self._groups and len(self._groups) >= (
            MOST_NAMED_VALUES if self.named else MOST_VALUES
        ):
            key, self.abandoned = OTHERS, not self.named
        return self._groups.get(key) or self._groups.setdefault(key, Group())

    def finish(self) -> None:
        self._months = settled(self._days)
        for day, group in self._days.items():
            month = self._groups.setdefault(self._months[day], Group())
            month.add(group.rows, group.figures, list(group.complaints.entries.items()))

    def label(self, value: object) -> str:
        """The name of the group that a value was counted in."""
        key = _key(value)
        return self._months[key] if isinstance(key, Unsettled) else key if key in self._groups else OTHERS

    def telling(self) -> bool:
        """Whether it has several values, and they recur: IDs and free text do not."""
        filled = [group.rows for name, group in self._groups.items() if name != BLANK]
        return not self.abandoned and len(self._groups) > 1 and len(filled) <= max(3, 0.8 * sum(filled))

    def to_json(self) -> dict[str, Any]:
        """Months and numbers stand in their own order, anything else by volume."""
        names = [name for name in self._groups if name not in (BLANK, OTHERS)]
        if all(map(_ORDERED.fullmatch, names)):
            names.sort(key=lambda name: float(name[0] + name[1:].replace("-", ".")))
        else:
            names.sort(key=lambda name: -self._groups[name].rows)
        names += [name for name in (BLANK, OTHERS) if name in self._groups]
        return {"name": self.name, "groups": [{"name": n, **self._groups[n].to_json()} for n in names]}


class Breakdown:
    """Follows the columns in `named` whatever they hold, and the others for as long as they look useful."""

    def __init__(self, named: Sequence[str]) -> None:
        self._named = {name.lower(): name for name in named}
        self._columns: dict[str, Column] = {}
        self._before = Group()  # the rows so far, which are blank in a column that first appears now

    def add(self, record: Record, mentions: Sequence[Mention], figures: Figures) -> None:
        cells = cells_of(record)
        if not cells.keys() <= self._columns.keys():
            self._follow([name for name in cells if name not in self._columns])
        complaints = [(m.topic, Figures.of(m)) for m in mentions if m.polarity == "negative"]
        self._before.add(1, figures, complaints)
        for name, column in self._columns.items():
            if not column.abandoned:
                column.group(cells.get(name)).add(1, figures, complaints)

    def _follow(self, names: Sequence[str]) -> None:
        for name in names:
            named = name.lower() in self._named
            if named or name in _OURS or len(self._columns) < MOST_COLUMNS:
                column = self._columns[name] = Column(name, named)
                if (before := self._before).rows:
                    column.group(None).add(
                        before.rows, before.figures, list(before.complaints.entries.items())
                    )

    def finish(self) -> list[Column]:
        """The columns to offer: the named ones first, and ours last."""
        place = {name: index for index, name in enumerate(self._named)}
        if missing := place.keys() - {name.lower() for name in self._columns}:
            raise InputError(
                f"--by names {', '.join(sorted(self._named[name] for name in missing))}, "
                f"but the predictions' columns are {', '.join(self._columns)}."
            )
        for column in self._columns.values():
            column.finish()
        return sorted(
            (column for column in self._columns.values() if column.named or column.telling()),
            key=lambda column: (place.get(column.name.lower(), len(place)), column.name in _OURS),
        )
