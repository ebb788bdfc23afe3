"""Reading back what `predict` wrote, and any other file of labelled or predicted rows."""

from collections.abc import Iterator, Mapping
from itertools import count
from pathlib import Path
from typing import Any, get_args

from hybrid.formats.columns import word
from hybrid.formats.dimabsa import parse_labels
from hybrid.formats.inputs import open_sources
from hybrid.formats.source import FileOptions
from hybrid.formats.tables import read_table
from hybrid.records import LIST_NAMES, Record, Status

_LISTS = frozenset(LIST_NAMES.values())
_FIELDS = _LISTS | {"ID", "Text", "Lang", "Domain"}
_OUR_FIELDS = _FIELDS | {"Status", "Error"}
STATUSES: tuple[Status, ...] = get_args(Status)


def has_labels(cells: Mapping[str, Any]) -> bool:
    return not _LISTS.isdisjoint(cells)


def is_ours(cells: Mapping[str, Any]) -> bool:
    """Whether `predict` wrote this row. If not, a `Status` or an `Error` is a column of the user's."""
    return cells.get("Status") in STATUSES and has_labels(cells)


def own_columns(cells: Mapping[str, Any]) -> dict[str, Any]:
    fields = _OUR_FIELDS if is_ours(cells) else _FIELDS
    return {name: value for name, value in cells.items() if name not in fields}


def row_id(cells: Mapping[str, Any], number: int) -> str | int:
    value = cells.get("ID")
    if value is None or value == "":
        return str(number)
    return value if type(value) is int else str(value)


def _record(cells: Mapping[str, Any], number: int) -> Record:
    if (labels := parse_labels(cells)) is None:
        raise ValueError(
            "this row has no opinions to read. It needs a Quadruplet, Triplet or Aspect_VA list, or a table "
            "needs the column Aspect, with Opinion, Valence and Arousal, or Polarity."
        )
    task, opinions = labels
    if not isinstance(text := cells.get("Text"), str | None):
        raise ValueError(f"the text is {text!r}. Write it as a string.")
    status: Status = "ok" if opinions else "empty"
    error = None
    if is_ours(cells) and cells["Status"] in ("partial", "failed"):
        status, error = "partial" if opinions else cells["Status"], word(cells.get("Error"))
    lang, domain = word(cells.get("Lang")), word(cells.get("Domain"))
    return Record(
        row_id(cells, number), text or "", lang, domain, task, status, opinions, error, own_columns(cells)
    )


def numbered_records(path: Path, options: FileOptions) -> Iterator[tuple[int, bool, Record]]:
    """Each record, after its line and whether the file gives its text."""
    numbers = count(1)
    with open_sources(path, options) as sources:
        for source in sources:
            for line, cells, error in read_table(source, labelled=True):
                if error:
                    raise source.fault(error, line)
                try:
                    record = _record(cells, next(numbers))
                except (ValueError, TypeError) as fault:
                    raise source.fault(str(fault), line) from None
                yield line, cells.get("Text") is not None, record


def read_records(path: Path) -> Iterator[Record]:
    """The records of a file in any output format. What an official prediction file leaves out is empty."""
    return (record for _, _, record in numbered_records(path, FileOptions()))
