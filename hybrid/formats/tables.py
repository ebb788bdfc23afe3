"""Users' files, in any format, as numbered rows in the record's own spelling."""

import ast
import json
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any

from hybrid.formats.aste import read_aste
from hybrid.formats.columns import column_names, find_columns, peeked, with_our_names
from hybrid.formats.delimited import read_delimited
from hybrid.formats.flat_labels import flat_columns, gathered
from hybrid.formats.json_files import read_json
from hybrid.formats.kinds import kind_of
from hybrid.formats.source import Entry, Source
from hybrid.records import LIST_NAMES

_LISTS = frozenset(("Aspect", *LIST_NAMES.values()))


def _read_text(source: Source) -> Iterator[Entry]:
    for number, line in enumerate(source.lines(source.encoding), 1):
        if line.strip():
            yield Entry(number, {"Text": line.rstrip("\r\n")})


def raw_entries(source: Source, kind: str) -> Iterator[Entry]:
    if kind == "workbook":
        from hybrid.formats.workbooks import read_workbook

        return read_workbook(source)
    if kind == "parquet":
        from hybrid.formats.parquet import read_parquet

        return read_parquet(source)
    return {"json": read_json, "delimited": read_delimited, "aste": read_aste, "text": _read_text}[kind](
        source
    )


def _annotated(entries: Iterable[Entry]) -> Iterator[Entry]:
    """Label Studio's tasks become rows of ours. Those that nobody has annotated are left out."""
    for entry in entries:
        if "data" not in entry.cells or "annotations" not in entry.cells:
            yield entry
            continue
        from hybrid.labelling.studio import from_studio

        try:
            if (cells := from_studio(entry.cells)) is not None:
                yield Entry(entry.line, cells)
        except ValueError as error:
            yield Entry(entry.line, {}, str(error))


def _list(cell: Any) -> Any:
    """A list in a cell is spelt as JSON or, by pandas, as Python."""
    if isinstance(cell, str) and cell.startswith("["):
        for parse in (json.loads, ast.literal_eval):
            with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
                return parse(cell)
    return cell


def _as_in_json(entries: Iterable[Entry], *, lists: bool) -> Iterator[Entry]:
    """A table's text may be blank, or have been taken for a number, and its lists are strings."""
    for entry in entries:
        cells = entry.cells
        if not isinstance(text := cells.get("Text", ""), str | list | dict):
            cells["Text"] = "" if text is None else str(text)
        for name in _LISTS.intersection(cells) if lists else ():
            cells[name] = [] if cells[name] == "" and name != "Aspect" else _list(cells[name])
        yield entry


def read_table(source: Source, *, labelled: bool = False) -> Iterator[Entry]:
    """One entry a review. A `labelled` file is read for its opinions, and need not have the texts."""
    kind = kind_of(source)
    entries = raw_entries(source, kind)
    sample, entries = peeked(_annotated(entries) if labelled else entries)
    columns = find_columns(source, sample, needs_text=not labelled)
    flat = flat_columns(column_names(with_our_names(sample, columns)))
    entries = with_our_names(entries, columns)
    if kind in ("delimited", "workbook", "parquet"):
        entries = _as_in_json(entries, lists=not flat)
    return gathered(entries, flat, guarded=kind == "delimited") if flat else entries
