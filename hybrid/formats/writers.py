"""Records written in the format that the output's name asks for."""

from collections.abc import Callable, Iterable
from pathlib import Path

from hybrid.errors import InputError
from hybrid.records import Task

Lines = Callable[[], Iterable[bytes]]
Writer = Callable[[Path, Lines, Task], None]


def _json_lines(path: Path, lines: Lines, task: Task) -> None:
    with path.open("wb") as file:
        file.writelines(lines())


def writer_for(out: Path, task: Task | None) -> Writer:
    if out.suffix != ".jsonl":
        raise InputError("name the output .jsonl.", out)
    return _json_lines
