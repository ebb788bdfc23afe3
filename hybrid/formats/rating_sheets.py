"""Spreadsheets in which people rate predicted opinions from 1 to 5."""

import heapq
from itertools import compress
from operator import itemgetter
from pathlib import Path

from hybrid.errors import InputError
from hybrid.formats.columns import column_names, find
from hybrid.formats.delimited import write_delimited
from hybrid.formats.inputs import open_sources
from hybrid.formats.kinds import kind_of
from hybrid.formats.results import read_records
from hybrid.formats.source import FileOptions
from hybrid.formats.tables import raw_entries
from hybrid.labelled import digest
from hybrid.report.output import check_output, draft_of

SCALE = range(1, 6)
_ITEM, _RATING = "Item", "Rating 1-5"
_FIELDS = ("aspect", "category", "opinion", "valence", "arousal", "polarity")


def write_sheet(predictions: Path, out: Path, rows: int) -> int:
    """So many opinions, drawn by lot. `Item` stands for what the row shows, so sheets may be sorted or mixed."""
    check_output(out, [predictions])
    if out.suffix.lower() not in (".xlsx", ".csv"):
        raise InputError("name the rating sheet .xlsx or .csv.", out)
    if out.exists():
        raise InputError("this file exists, and may hold ratings. Choose another name.", out)
    shown = {
        (record.text, *(getattr(opinion, field) for field in _FIELDS))
        for record in read_records(predictions)
        for opinion in record.opinions
        if record.text
    }
    if not shown:
        raise InputError("no row here has both a text and an opinion to rate.", predictions)
    # The prefix keeps a spreadsheet from taking an item such as 12e345 for a number.
    drawn = heapq.nsmallest(
        rows, ((f"item-{digest(row)[:12]}", *row, None) for row in shown), key=itemgetter(0)
    )
    used = [True, *(any(cell is not None for cell in column) for column in zip(*shown, strict=True)), True]
    names = list(compress([_ITEM, "Text", *map(str.title, _FIELDS), _RATING], used))
    drawn = [tuple(compress(row, used)) for row in drawn]
    with draft_of(out) as draft:
        if out.suffix.lower() == ".csv":
            write_delimited(draft, names, drawn, ",")
        else:
            from hybrid.formats.workbooks import write_workbook

            write_workbook(draft, names, drawn)
    return len(drawn)


def _rating(cell: object) -> int | None:
    try:
        number = float(str(cell).replace(",", "."))
    except ValueError:
        return None
    return int(number) if number in SCALE else None


def read_sheet(path: Path, options: FileOptions) -> dict[str, int]:
    """One rater's ratings by item. A blank one is left out."""
    ratings: dict[str, int] = {}
    with open_sources(path, options) as sources:
        for source in sources:
            entries = list(raw_entries(source, kind_of(source)))
            names = column_names(entries)
            item, column = find(_ITEM, names), find(_RATING, names) or find("Rating", names)
            if item is None or column is None:
                raise source.fault(f"a rating sheet needs rows under the columns {_ITEM!r} and {_RATING!r}.")
            for line, cells, error in entries:
                if error:
                    raise source.fault(error, line)
                if (cell := cells.get(column)) is None or not str(cell).strip():
                    continue
                if (rating := _rating(cell)) is None:
                    raise source.fault(
                        f"the rating is {cell!r:.40}. Write 1, 2, 3, 4 or 5, or leave it blank.", line
                    )
                if not (key := str(cells.get(item) or "").strip()):
                    raise source.fault(f"this rating has no {_ITEM}.", line)
                if ratings.setdefault(key, rating) != rating:
                    raise source.fault(f"{key} has two different ratings. Give each rater a file.", line)
    if not ratings:
        raise InputError(f"nothing has been rated here. Fill in the column {_RATING!r}.", path)
    return ratings
