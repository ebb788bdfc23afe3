"""Records written in the format that the output's name asks for."""

import json
from collections.abc import Callable, Iterable
from pathlib import Path

from hybrid.errors import InputError
from hybrid.formats.aste import format_line
from hybrid.formats.delimited import write_delimited
from hybrid.formats.flat import FlatTable
from hybrid.records import LIST_NAMES, Task

Lines = Callable[[], Iterable[bytes]]  # gives the records as JSON Lines, anew at each call
Writer = Callable[[Path, Lines, Task], None]


def _json_lines(path: Path, lines: Lines, task: Task) -> None:
    with path.open("wb") as file:
        file.writelines(lines())


def _json(path: Path, lines: Lines, task: Task) -> None:
    with path.open("wb") as file:
        file.write(b"[")
        file.writelines((b",\n" if index else b"\n") + line.rstrip() for index, line in enumerate(lines()))
        file.write(b"\n]\n")


def _aste(path: Path, lines: Lines, task: Task) -> None:
    with path.open("w", encoding="utf-8", errors="replace", newline="") as file:
        file.writelines(format_line(r["Text"], r[LIST_NAMES[task]]) for r in map(json.loads, lines()))


def _flat(path: Path, lines: Lines, task: Task) -> None:
    table, suffix = FlatTable(map(json.loads, lines()), task), path.suffix.lower()
    rows = table.rows(map(json.loads, lines()))
    if suffix == ".xlsx":
        from hybrid.formats.workbooks import write_workbook

        write_workbook(path, list(table.kinds), rows)
    elif suffix == ".parquet":
        from hybrid.formats.parquet import write_parquet

        write_parquet(path, table.kinds, rows)
    else:
        write_delimited(path, list(table.kinds), rows, "\t" if suffix == ".tsv" else ",")


_WRITERS: dict[str, Writer] = {
    **dict.fromkeys((".jsonl", ".ndjson"), _json_lines),
    ".json": _json,
    **dict.fromkeys((".csv", ".tsv", ".xlsx", ".parquet"), _flat),
    **dict.fromkeys((".txt", ".aste"), _aste),
}


def writer_for(out: Path, task: Task | None) -> Writer:
    if (writer := _WRITERS.get(out.suffix.lower())) is None:
        raise InputError(f"its extension picks the format. Use one of {', '.join(_WRITERS)}.", out)
    if writer is _aste and task not in (None, "aste", "aesc"):
        raise InputError("this extension stands for ASTE lines. Give --task aste, or name it .jsonl.", out)
    return writer
