"""Records as a flat table, with one row per opinion."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from hybrid.formats.columns import aside
from hybrid.formats.dimabsa import parse_va
from hybrid.records import KEY_FIELDS, LIST_NAMES, Task

OPINION_COLUMNS: Mapping[str, type] = {
    "Aspect": str,
    "Category": str,
    "Opinion": str,
    "Valence": float,
    "Arousal": float,
    "Polarity": str,
    "Confidence": float,
    "AspectStart": int,
    "AspectEnd": int,
    "OpinionStart": int,
    "OpinionEnd": int,
}
ROW = "Row"  # the record's number, which tells apart reviews that share an ID and a text
_BEFORE, _AFTER = ("ID", "Text", "Lang", "Domain", "Status"), ("Error", ROW)
OUR_COLUMNS = (*_BEFORE, *OPINION_COLUMNS, "VA", *_AFTER)


def opinion_columns(task: Task) -> list[str]:
    has = {
        "Category": task == "3",
        "Opinion": "opinion" in KEY_FIELDS[task],
        "Valence": task in ("1", "2", "3"),
        "Arousal": task in ("1", "2", "3"),
        "Polarity": task != "aope",
    }
    return [name for name in OPINION_COLUMNS if has.get(name.removesuffix("Start").removesuffix("End"), True)]


def _cell(value: Any) -> Any:
    return json.dumps(value, ensure_ascii=False) if isinstance(value, list | dict) else value


def _kind(value: Any) -> type:
    if isinstance(value, bool | float) or (isinstance(value, int) and abs(value) < 2**53):
        return type(value)
    return str


class FlatTable:
    """The records are read twice: first for their columns, which may differ from one to the next."""

    def __init__(self, records: Iterable[Mapping[str, Any]], task: Task) -> None:
        self._list, self._fields = LIST_NAMES[task], opinion_columns(task)
        ours = {*_BEFORE[1:], self._list, "Error"}
        seen: dict[str, set[type]] = {"ID": set()}
        for record in records:
            for name, value in record.items():
                if name not in ours:
                    seen.setdefault(name, set()).update(() if value is None else (_kind(value),))
        kinds = {
            name: float if types == {int, float} else types.pop() if len(types) == 1 else str
            for name, types in seen.items()
        }
        self.kinds: dict[str, type] = dict.fromkeys(_BEFORE, str) | {"ID": kinds.pop("ID")}
        self.kinds |= {name: OPINION_COLUMNS[name] for name in self._fields} | {"Error": str, ROW: int}
        self._theirs = list(kinds)
        for name, kind in kinds.items():
            self.kinds[aside(name, {*OUR_COLUMNS, *self.kinds, *kinds.keys() - {name}})] = kind

    def _opinion(self, entry: Mapping[str, Any]) -> list[Any]:
        cells = dict(entry)
        if "VA" in entry:
            cells["Valence"], cells["Arousal"] = parse_va(entry["VA"])
        for term in ("Aspect", "Opinion"):
            cells[f"{term}Start"], cells[f"{term}End"] = entry.get(f"{term}Span") or (None, None)
        return [cells.get(name) for name in self._fields]

    def rows(self, records: Iterable[Mapping[str, Any]]) -> Iterator[Sequence[Any]]:
        """A record with no opinion keeps one row, whose opinion cells are None."""
        for number, record in enumerate(records, 1):
            before = [record[name] for name in _BEFORE]
            after = [record.get("Error"), number, *(_cell(record.get(name)) for name in self._theirs)]
            for entry in record[self._list] or [{}]:
                yield before + self._opinion(entry) + after
