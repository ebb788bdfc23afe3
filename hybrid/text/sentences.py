"""Cutting a review into sentences."""

import re

from sentencex import get_sentence_boundaries

from hybrid.records import Span
from hybrid.text.language import LANGUAGES, has_words

_HTML_BREAK = re.compile(r"<br ?/?>", re.IGNORECASE)
_LINE = re.compile(r"[^\n\r\v\f\x85\u2028\u2029]+")
_INNER_STOP = re.compile(r"[.!?。！？｡][^.!?。！？｡\w]*\w")


def split_sentences(text: str, lang: str) -> list[Span]:
    """The spans of the sentences that hold a word. A line break always ends one."""
    code = LANGUAGES[lang][0] if lang in LANGUAGES else lang
    spans = []
    for line in _LINE.finditer(_HTML_BREAK.sub(lambda tag: "\n" * len(tag[0]), text)):
        starts = [0]
        if _INNER_STOP.search(line[0]):
            valid = line[0].encode(errors="replace").decode()  # half a surrogate pair becomes one "?"
            starts += [found["start_index"] for found in get_sentence_boundaries(code, valid)[1:]]
        for start, end in zip(starts, [*starts[1:], len(line[0])], strict=True):
            piece = line[0][start:end]
            if has_words(piece):
                first = line.start() + start + len(piece) - len(piece.lstrip())
                spans.append((first, first + len(piece.strip())))
    return spans
