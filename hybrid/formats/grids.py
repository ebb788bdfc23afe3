"""From the rows of a sheet or a CSV file to named cells: finding the header, under any title."""

import re
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from statistics import median_low
from typing import Any, NamedTuple

from hybrid.formats.columns import SAMPLE, folded, is_prose, is_text_name
from hybrid.formats.source import Entry, Source

_TITLE_ROWS = 30
_NUMBER = re.compile(r"[\d\s.,:/+-]+")


class GridRow(NamedTuple):
    line: int
    cells: Sequence[Any]  # a blank one is ""
    error: str | None = None


class Header(NamedTuple):
    at: int  # among the rows that are not blank
    named: bool  # it has a name that reviews go by, or the one that the user gave
    credible: bool  # it does not look like a row of data


def _filled(row: GridRow) -> list[str]:
    return [text for cell in row.cells if (text := str(cell).strip())]


def not_blank(rows: Iterator[GridRow]) -> Iterator[GridRow]:
    return (row for row in rows if row.error or "".join(map(str, row.cells)).strip())


def find_header(rows: Sequence[GridRow], text_column: str | None) -> Header:
    """The first row that is as full as those under it, or that names the text and is more than a title."""
    filled = [_filled(row) for row in rows]
    usual = median_low(map(len, filled[len(filled) // 2 :]))

    def named(at: int) -> bool:
        beside = len(filled[at]) > 1 or usual <= 1 or (usual == 2 and rows[at].cells[:1] == [""])
        return beside and any(
            folded(cell) == folded(text_column) if text_column else is_text_name(cell) for cell in filled[at]
        )

    def like_names(at: int) -> bool:
        return not any(is_prose(cell) or _NUMBER.fullmatch(cell) for cell in filled[at])

    top = range(min(len(rows), _TITLE_ROWS))
    at = next((at for at in top if named(at) or len(filled[at]) >= usual), 0)
    if not named(at) and len(filled[at]) <= 2:  # "Exported, 1 May" is as full as a narrow table's rows
        at = next((below for below in top[at:] if named(below) and like_names(below)), at)
    # A row of data may say "review" or "comment" too, but beside a text and a number.
    data = any(map(is_prose, filled[at])) and any(map(_NUMBER.fullmatch, filled[at])) and not text_column
    return Header(at, named(at), not data if named(at) else like_names(at) and len(filled[at]) > 1)


def _names(cells: Sequence[Any]) -> list[str]:
    names: dict[str, None] = {}
    for number, cell in enumerate(cells, 1):
        name = base = str(cell).strip() or f"Column {number}"
        copy = 1
        while name in names:
            name = f"{base} ({(copy := copy + 1)})"
        names[name] = None
    return list(names)


def entries(source: Source, grid: Iterator[GridRow]) -> Iterator[Entry]:
    rows = not_blank(grid)
    if not (sample := list(islice(rows, SAMPLE))):
        return
    found = find_header(sample, source.options.text_column)
    line, header, error = sample[found.at]
    if error or not (found.credible or source.options.text_column):
        raise source.fault(
            error
            or f"{', '.join(_filled(sample[found.at]))!r:.200} looks like data, not like the columns' names. "
            "Add a header row or, if this is one, give --text-column.",
            line,
        )
    if found.at:
        source.note(f"the header is on line {line}, and the lines above it are left out.")
    names = _names(header)
    unnamed = [name for name, cell in zip(names, header, strict=True) if not str(cell).strip()]
    for line, cells, error in chain(sample[found.at + 1 :], rows):
        if cells == header and len(header) > 1:  # files that were joined repeat it
            continue
        if len(cells) > len(names) and any(cell.strip() for cell in cells[len(names) :]):
            error = f"this row has {len(cells)} cells, and the header {len(names)}. Put its text in quotes."
        named = dict(zip(names, chain(cells, [""] * (len(names) - len(cells))), strict=False))
        for name in unnamed:
            if named[name] == "":
                del named[name]
        yield Entry(line, named, error)
