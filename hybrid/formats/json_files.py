"""JSON Lines, and JSON documents that hold a list of rows."""

import json
from collections.abc import Iterator
from itertools import islice
from typing import Any

from hybrid.formats.columns import is_text_name
from hybrid.formats.source import Entry, Source
from hybrid.records import LIST_NAMES

# pandas writes NaN for a missing value, and no other JSON reader would take it back from us.
_decode = json.JSONDecoder(parse_constant=lambda _: None, strict=False).decode
_encode = json.JSONEncoder(ensure_ascii=False, check_circular=False).encode


def json_line(value: object) -> bytes:
    """UTF-8 JSON that is one line to every reader, also to those that split on Unicode's separators."""
    text = _encode(value).replace("\x85", r"\u0085").replace("\u2028", r"\u2028").replace("\u2029", r"\u2029")
    return text.encode(errors="backslashreplace") + b"\n"  # half a surrogate pair stays a JSON escape


def _entry(line: int, value: object) -> Entry:
    if isinstance(value, dict):
        return Entry(line, value)
    if isinstance(value, str):
        return Entry(line, {"Text": value})
    return Entry(line, {}, 'this row is not an object. Write it as {"Text": "..."}.')


def _cause(error: Exception) -> str:
    if isinstance(error, json.JSONDecodeError):
        return (
            f"this is not valid JSON ({error.msg.removesuffix(' at')} at column {error.colno}). Correct it."
        )
    return "this JSON is nested too deeply, or has too long a number. Correct it."


def _line_entry(number: int, line: str) -> Entry:
    try:
        return _entry(number, _decode(line.rstrip()))
    except (ValueError, RecursionError) as error:
        return Entry(number, {}, _cause(error))


def _rows(source: Source, document: Any) -> list[Any]:
    """The document's list of rows, which an API's answer wraps in an object."""
    if isinstance(document, list):
        return document
    if not isinstance(document, dict) or not document.keys().isdisjoint(LIST_NAMES.values()):
        return [document]

    def has_text(row: Any) -> bool:
        return isinstance(row, dict) and any(
            isinstance(value, str) and (is_text_name(name) or name == source.options.text_column)
            for name, value in row.items()
        )

    lists = {name: value for name, value in document.items() if isinstance(value, list) and value}
    tables = [name for name, rows in lists.items() if has_text(rows[0])]
    # Beside a list of reviews, a `message` is the API's own; a `Text` makes the document one review.
    if "Text" in document or "text" in document or not lists or (has_text(document) and not tables):
        return [document]
    tables = tables or list(lists)
    if len(tables) > 1:
        raise source.fault(f"any of {', '.join(tables)} may hold the rows. Save one list of objects.")
    return lists[tables[0]]


def _document(source: Source, encoding: str) -> Iterator[Entry]:
    source.check_whole("A JSON document")
    try:
        document = _decode(source.path.read_bytes().decode(encoding).removeprefix("\ufeff"))
    except UnicodeDecodeError as error:
        raise source.undecodable(encoding, error.object.count(b"\n", 0, error.start) + 1) from None
    except (ValueError, RecursionError) as error:
        raise source.fault(_cause(error), getattr(error, "lineno", None)) from None
    return (_entry(number, row) for number, row in enumerate(_rows(source, document), 1))


def _is_document(source: Source, encoding: str) -> bool:
    """By content, since either kind is often saved under the other's extension."""
    head = list(islice(filter(None, map(str.strip, source.raw_lines(encoding))), 2))
    if len(head) < 2:
        return bool(head)
    first = head[0].removeprefix("\ufeff")
    return (
        first == "{"
        or first.endswith(("[", "[{"))
        or (first[:1] == "[" and first.endswith(","))
        or (source.path.suffix.lower() == ".json" and _line_entry(1, first).error is not None)
    )


def read_json(source: Source) -> Iterator[Entry]:
    encoding = source.stated_encoding or "utf-8"
    if _is_document(source, encoding):
        return _document(source, encoding)
    return (_line_entry(n, line) for n, line in enumerate(source.lines(encoding), 1) if line.strip())
