"""Users' files, in any format, as numbered rows in the record's own spelling."""

from collections.abc import Iterator

from hybrid.formats import aste
from hybrid.formats.columns import find_columns, peeked, with_our_names
from hybrid.formats.json_files import read_json
from hybrid.formats.source import Entry, Source

FORMATS = {".jsonl": "json", ".ndjson": "json", ".json": "json", ".txt": "text"}


def _read_text(source: Source) -> Iterator[Entry]:
    for number, line in enumerate(source.lines(source.encoding), 1):
        if line.strip():
            yield Entry(number, {"Text": line.rstrip("\r\n")})


def read_table(source: Source, *, needs_text: bool = True) -> Iterator[Entry]:
    first = source.start.lstrip(b"\xef\xbb\xbf \r\n").decode(errors="replace").partition("\n")[0]
    is_json = FORMATS.get(source.path.suffix.lower()) == "json" or first.startswith("{")
    reader = read_json if is_json else aste.read_aste if aste.LINE.fullmatch(first) else _read_text
    sample, entries = peeked(reader(source))
    return with_our_names(entries, find_columns(source, sample, needs_text=needs_text))
