"""CSV and TSV files, with whichever separator they were saved."""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import Any

from hybrid.formats import grids
from hybrid.formats.columns import SAMPLE
from hybrid.formats.grids import GridRow, find_header, not_blank
from hybrid.formats.source import MAX_LINE, Entry, Source

csv.field_size_limit(MAX_LINE)

SEPARATORS = ",\t;|"
_NO_SEPARATOR = "\x1f"  # for one column of reviews, whose commas nobody has quoted
_HINT = re.compile(r'"?sep=(.)"?\s*')  # Excel's own way to name the separator
_FORMULA = re.compile(r"'*(?![-+]\d+(\.\d+)?\Z)(\s*[-=+@]|[\t\r])")
_QUOTE = 'a quote is not closed, or is not doubled inside a cell. Write a quote in a quoted cell as "".'


def guarded(cell: Any) -> Any:
    """An apostrophe before what a spreadsheet would run as a formula."""
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell


def unguarded(cell: Any) -> Any:
    return cell[1:] if isinstance(cell, str) and cell[:1] == "'" and _FORMULA.match(cell) else cell


def _fit(lines: Sequence[str], separator: str, text_column: str | None) -> tuple[tuple[float, ...], bool]:
    """How well a separator makes a table of the lines, and whether a space follows it."""
    try:
        rows = list(not_blank(GridRow(0, cells) for cells in csv.reader(lines, delimiter=separator)))
    except csv.Error:
        rows = []
    if not rows:
        return (), False
    header = find_header(rows, text_column)
    names, body = rows[header.at].cells, rows[header.at :]
    even = sum(len(row.cells) == len(names) for row in body) / len(body)
    spaced = len(names) > 1 and all(name.startswith(" ") for name in names[1:])
    is_table = len(names) > 1 and (header.named or even > 0.5)
    return (header.credible, is_table, header.named, even, len(names)), spaced


def _grid(source: Source, lines: Iterator[str], separator: str, spaced: bool) -> Iterator[GridRow]:
    last = ""

    def remembered() -> Iterator[str]:
        nonlocal last
        for line in lines:
            yield (last := line)

    reader = csv.reader(remembered(), delimiter=separator, skipinitialspace=spaced, strict=True)
    while True:
        start = reader.line_num + 1
        try:
            yield GridRow(start, next(reader))
        except StopIteration:
            return
        except csv.Error:
            if reader.line_num > start:  # nothing tells where the next row begins
                raise source.fault(_QUOTE, start) from None
            # Databases write TSV with no quoting at all, so there a review may begin with a quote.
            literal = separator in ("\t", _NO_SEPARATOR)
            yield GridRow(start, last.rstrip("\r\n").split(separator), None if literal else _QUOTE)


def read_delimited(source: Source) -> Iterator[Entry]:
    lines = source.lines(source.encoding)
    head = list(islice(lines, SAMPLE))
    separators = SEPARATORS + _NO_SEPARATOR
    if head and (hint := _HINT.fullmatch(head[0])):
        head[0], separators = "\n", hint[1]
    fits = {separator: _fit(head, separator, source.options.text_column) for separator in separators}
    best = max(fits, key=lambda separator: fits[separator][0])
    return grids.entries(source, _grid(source, chain(head, lines), best, fits[best][1]))


def write_delimited(path: Path, names: Sequence[str], rows: Iterable[Sequence[Any]], separator: str) -> None:
    # Without the byte-order mark, Excel reads UTF-8 as the local code page.
    with path.open("w", encoding="utf-8-sig", errors="replace", newline="") as file:
        csv.writer(file, delimiter=separator).writerows(map(guarded, row) for row in chain([names], rows))
