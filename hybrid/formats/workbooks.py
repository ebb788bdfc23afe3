"""Spreadsheets: reading XLSX, XLS and ODS, and writing XLSX."""

import datetime
import logging
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from hybrid.formats import grids
from hybrid.formats.columns import SAMPLE, find
from hybrid.formats.grids import GridRow, find_header, not_blank
from hybrid.formats.source import Entry, Source

log = logging.getLogger(__name__)

MAX_ROWS, MAX_CELL = 1_048_576, 32_767  # Excel's own limits
_SHEET = "Opinions"
_CONTINUED = re.compile(rf"{_SHEET} \d+")
_PLAIN = (str, int, bool)


def _plain(cell: Any) -> Any:
    """A spreadsheet has no integers, so the ID 7 is stored as 7.0."""
    if isinstance(cell, float):
        return int(cell) if cell.is_integer() else cell
    return cell.isoformat() if isinstance(cell, datetime.date | datetime.time) else str(cell)


def _grid(book: CalamineWorkbook, name: str) -> Iterator[GridRow]:
    sheet = book.get_sheet_by_name(name, load_merged_cells=False)
    for line, cells in enumerate(sheet.iter_rows() if sheet.height else (), 1):
        yield GridRow(line, [cell if type(cell) in _PLAIN else _plain(cell) for cell in cells])


def _sheets(source: Source, book: CalamineWorkbook) -> list[str]:
    if wanted := source.options.sheet:
        if (name := find(wanted, book.sheet_names)) is None:
            raise source.fault(f"there is no sheet {wanted!r}. Give --sheet one of {book.sheet_names}.")
        return [name]
    names = [
        sheet.name
        for sheet in book.sheets_metadata
        if sheet.visible == SheetVisibleEnum.Visible and sheet.typ == SheetTypeEnum.WorkSheet
    ]
    if len(names) <= 1 or (names[0] == _SHEET and all(map(_CONTINUED.fullmatch, names[1:]))):
        return names
    samples = {name: list(islice(not_blank(_grid(book, name)), SAMPLE)) for name in names}
    used = [name for name in names if len(samples[name]) > 1]
    tables = [name for name in used if find_header(samples[name], source.options.text_column).named] or used
    if len(tables) > 1:
        raise source.fault(
            f"several sheets may hold the reviews. Give --sheet one of {tables}, or keep only one."
        )
    if tables:
        source.note(f"reading the sheet {tables[0]!r}.")
    return tables


def read_workbook(source: Source) -> Iterator[Entry]:
    source.check_whole("A workbook")
    try:
        with source.open() as file, CalamineWorkbook.from_filelike(file) as book:
            for name in _sheets(source, book):
                yield from grids.entries(source, _grid(book, name))
    except CalamineError as error:
        raise source.fault(
            f"this workbook cannot be read ({error}). Save it again as XLSX, with no password."
        ) from None


def _write_row(sheet: Any, at: int, cells: Sequence[Any]) -> None:
    """By type, since XlsxWriter's own `write` makes formulas and links of what looks like them."""
    for column, cell in enumerate(cells):
        if isinstance(cell, bool):
            sheet.write_boolean(at, column, cell)
        elif isinstance(cell, int | float) and abs(cell) < 1e15:  # Excel keeps 15 digits
            sheet.write_number(at, column, cell)
        elif cell is not None and (text := str(cell).encode(errors="replace").decode()):
            if len(text) > MAX_CELL:
                log.warning("Row %d of the sheet is cut to Excel's limit for a cell. CSV has none.", at + 1)
                text = text[: MAX_CELL - 6] + " [cut]"
            if text.startswith("<r>") and text.endswith("</r>"):  # it would be taken for the sheet's own XML
                sheet.write_rich_string(at, column, text[0], text[1], text[2:])
            else:
                sheet.write_string(at, column, text)


def write_workbook(path: Path, names: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    """Rows past Excel's limit go on in further sheets."""
    import xlsxwriter

    book = xlsxwriter.Workbook(path, {"constant_memory": True, "tmpdir": path.parent, "use_zip64": True})
    bold = book.add_format({"bold": True})

    def new_sheet() -> Any:
        sheet = book.add_worksheet(f"{_SHEET} {len(book.worksheets()) + 1}".removesuffix(" 1"))
        sheet.freeze_panes(1, 0)
        for column, name in enumerate(names):
            sheet.set_column(
                column, column, {"Text": 60, "Aspect": 20, "Category": 26, "Opinion": 24}.get(name, 12)
            )
        sheet.set_row(0, None, bold)
        _write_row(sheet, 0, names)
        return sheet

    sheet, at = new_sheet(), 1
    for row in rows:
        if at == MAX_ROWS:
            sheet, at = new_sheet(), 1
        _write_row(sheet, at, row)
        at += 1
    try:
        book.close()
    except xlsxwriter.exceptions.FileCreateError as error:
        raise error.args[0] from None  # the OSError inside, such as a full disk
