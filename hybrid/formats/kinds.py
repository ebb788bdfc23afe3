"""Which format a file is in."""

import re
from itertools import islice
from pathlib import Path

from hybrid.errors import InputError
from hybrid.formats import aste
from hybrid.formats.columns import is_prose, is_text_name
from hybrid.formats.delimited import SEPARATORS
from hybrid.formats.source import Source

KINDS = {
    **dict.fromkeys(("jsonl", "ndjson", "json"), "json"),
    **dict.fromkeys(("csv", "tsv", "tab"), "delimited"),
    **dict.fromkeys(("xlsx", "xlsm", "xlsb", "xls", "ods"), "workbook"),
    **dict.fromkeys(("txt", "text"), "text"),
    "parquet": "parquet",
    "aste": "aste",
}
_MAGIC = {b"PK\x03\x04": "workbook", b"\xd0\xcf\x11\xe0": "workbook", b"PAR1": "parquet"}
_JSON = re.compile(r'\[?\s*\{\s*("[^"]*"\s*:|$)|\[\s*$|\["')


def extension(path: Path) -> str:
    return path.suffix[1:].lower()


def _is_table(head: list[str]) -> bool:
    """Excel saves "Unicode text" as TSV under .txt, and standard input has no name at all."""
    for separator in SEPARATORS:
        names = [name.strip(' "') for name in head[0].split(separator)]
        like_names = any(map(is_text_name, names)) and not any(map(is_prose, names))
        if like_names and all(separator in line for line in head[:2]):
            return True
    return head[0].startswith("sep=")


def _by_content(source: Source) -> str:
    lines = (line.strip("\ufeff \r\n") for line in source.raw_lines(source.stated_encoding or "utf-8"))
    head = list(islice(filter(None, lines), 5))
    if any(aste.LINE.fullmatch(line[:20_000]) for line in head):
        return "aste"
    if head and _JSON.match(head[0]):
        return "json"
    return "delimited" if head and (source.options.text_column or _is_table(head)) else "text"


def kind_of(source: Source) -> str:
    if stated := source.options.format:
        if stated.lower() not in KINDS:
            raise InputError(f"There is no format {stated!r}. Give --format one of {', '.join(KINDS)}.")
        return KINDS[stated.lower()]
    suffix = extension(source.path)
    named, marked = KINDS.get(suffix), _MAGIC.get(source.start[:4])
    if marked and (named or not suffix):
        return marked
    if named and named != "text":
        return named
    kind = _by_content(source)
    if kind == "text" and suffix and not named:
        raise source.fault(
            f"we do not read .{suffix} files. Save it as CSV, XLSX, JSON Lines or text, or give --format."
        )
    return kind
