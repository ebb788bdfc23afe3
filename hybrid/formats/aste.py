"""ASTE lines: `But the staff was so horrible .####[([2], [5], 'NEG')]`."""

import ast
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from hybrid.formats.dimabsa import parse_polarity
from hybrid.formats.source import Entry, Source
from hybrid.records import NULL, Opinion, Span

# Some copies have empty or tagged fields between the tokens and the triplets.
LINE = re.compile(r"(?P<text>.*?)(?:####)+(?!#)(?:.*####)?\s*(?P<triplets>\[\s*(?:[(\[].*)?\])[\s#]*")
_FORM = "Write it as tokens####[([aspect indices], [opinion indices], 'POS'), ...]."


def _tokens(text: str) -> list[Span]:
    return [token.span() for token in re.finditer(r"[^ \t]+", text)]


def _term(text: str, tokens: Sequence[Span], indices: Any) -> tuple[str, Span | None]:
    """From the first index to the last, so a list of both ends means what a list of every token does."""
    indices = [indices] if isinstance(indices, int) else list(indices)
    if set(indices) <= {-1}:
        return NULL, None
    if not 0 <= min(indices) <= max(indices) < len(tokens):
        raise IndexError(f"the indices {indices} are outside its {len(tokens)} tokens. Count from 0.")
    start, end = tokens[min(indices)][0], tokens[max(indices)][1]
    return text[start:end], (start, end)


def parse_line(line: str) -> dict[str, Any]:
    """The line as a row in the record's form. Raises ValueError with the cause."""
    if not (match := LINE.fullmatch(line)):
        raise ValueError(f"this is not an ASTE line. {_FORM}")
    text, tokens = match["text"], _tokens(match["text"])
    try:
        triplets = [
            (*_term(text, tokens, aspect), *_term(text, tokens, opinion), polarity)
            for aspect, opinion, polarity in ast.literal_eval(match["triplets"])
        ]
    except IndexError as error:
        raise ValueError(str(error)) from None
    except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        raise ValueError(f"its triplets cannot be read. {_FORM}") from None
    opinions = (
        Opinion(aspect, opinion, polarity=parse_polarity(polarity), aspect_span=here, opinion_span=there)
        for aspect, here, opinion, there, polarity in triplets
    )
    return {"Text": text, "Triplet": [opinion.to_json() for opinion in opinions]}


def read_aste(source: Source) -> Iterator[Entry]:
    for number, line in enumerate(source.lines(source.encoding), 1):
        if line.strip():
            try:
                yield Entry(number, parse_line(line))
            except ValueError as error:
                yield Entry(number, {"Text": line.partition("####")[0].rstrip("\r\n")}, str(error))


def format_line(text: str, entries: Sequence[Mapping[str, Any]]) -> str:
    """A term takes every token that it touches, so the text need not be tokenised."""
    text = re.sub(r"[\r\n]", " ", text)
    tokens = _tokens(text)

    def indices(span: Sequence[int] | None) -> list[int]:
        return [i for i, (start, end) in enumerate(tokens) if span and start < span[1] and span[0] < end] or [
            -1
        ]

    triplets = [
        (indices(entry["AspectSpan"]), indices(entry.get("OpinionSpan")), entry["Polarity"][:3].upper())
        for entry in entries
    ]
    return f"{re.sub('#{4,}', '###', text)}####{triplets}\n"
