"""Records as a table for a person to read."""

import json
import re
from collections.abc import Iterable
from typing import Any

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from hybrid.records import KEY_FIELDS, LIST_NAMES, Task

# Controls would let a review move the cursor or retitle the window, and these marks reorder a line.
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_COLOURS = {"positive": "green", "negative": "red"}


def printable(value: object) -> str:
    return _CONTROL.sub(lambda match: " " if match[0].isspace() else "\ufffd", str(value))


def print_table(lines: Iterable[bytes], task: Task, console: Console) -> None:
    """One line per opinion. A row with none shows its status, and its error or its text."""
    fields = [name.title() for name in ("aspect", "opinion", "category") if name in KEY_FIELDS[task]]
    fields += {"aope": [], "aste": ["Polarity"], "aesc": ["Polarity"]}.get(task, ["VA", "Polarity"])
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for name in ("ID", *fields):
        table.add_column(name, overflow="fold", no_wrap=name in ("VA", "Polarity"))
    errors = []
    for line in lines:
        record: dict[str, Any] = json.loads(line)
        id, entries = printable(record["ID"]), record[LIST_NAMES[task]]
        for index, entry in enumerate(entries):
            cells = [Text(printable(entry.get(name, ""))) for name in fields]
            cells[-1].stylize(_COLOURS.get(entry.get("Polarity"), ""))
            table.add_row(Text("" if index else id), *cells)
        if not entries:
            table.add_row(
                Text(id), Text("(no opinion)" if record["Status"] == "empty" else "(failed)", "dim")
            )
        if "Error" in record:
            errors.append(Text(f"{id}: {printable(record['Error'])}"))
    console.print(table, *errors, sep="\n")
