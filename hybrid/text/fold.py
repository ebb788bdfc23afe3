"""Text as a model should see it, with the way back to the text as it was typed."""

import unicodedata
from functools import cache
from typing import Any, NamedTuple

import regex

from hybrid.records import Span

_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}ー\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"

# A unit is the smallest piece that a term can start or end on: a word, or one character of an unspaced
# script. An apostrophe is part of a Ukrainian word, but ends an English one ("keyboard's").
UNIT = regex.compile(
    rf"[{_UNSPACED}]\p{{M}}*|(?:[[\p{{L}}\p{{M}}]--[{_UNSPACED}]]|(?<=\p{{Cyrillic}})'(?=\p{{Cyrillic}}))+|\d+|\S",
    regex.V1,
)

_CLUSTER = regex.compile(r"\X")
_JOINS_PREVIOUS = regex.compile(r"[\p{Grapheme_Extend}\p{M}\u1160-\u11ff]")
_UNSEEN = regex.compile(r"[\p{Cf}\p{Cs}\p{Variation_Selector}]|(?<=\p{Cyrillic})[\u0300\u0301]")
_QUOTES = str.maketrans("’‘ʼ`“”", "''''\"\"")
_COMPLEX = "\uffff"


class Folded(NamedTuple):
    text: str
    sources: list[Span] | None = None  # where each character came from; None if nothing moved

    def source(self, start: int, end: int) -> Span:
        """The span of the typed text that `text[start:end]` stands for."""
        return (start, end) if self.sources is None else (self.sources[start][0], self.sources[end - 1][1])

    def target(self, start: int, end: int) -> Span:
        """The span of `text` that a span of the typed text became."""
        if self.sources is None:
            return start, end
        return sum(b <= start for _, b in self.sources), sum(a < end for a, _ in self.sources)


@cache
def _simplifier() -> Any:
    import opencc

    return opencc.OpenCC("t2s")


def _fold_cluster(cluster: str, chinese: bool) -> str:
    if cluster[0].isspace() or unicodedata.category(cluster[0]) == "Cc":
        return " "
    plain = _UNSEEN.sub("", unicodedata.normalize("NFKC", cluster.replace("´", "'")))
    plain = plain.lower().translate(_QUOTES)
    return str(_simplifier().convert(plain)) if chinese else plain


class _OneToOne(dict[int, str]):
    """A `str.translate` table that fills itself, and marks the characters that change a text's length."""

    def __init__(self, chinese: bool) -> None:
        self.chinese = chinese

    def __missing__(self, code: int) -> str:
        folded = _fold_cluster(chr(code), self.chinese)
        self[code] = folded if len(folded) == 1 and not _JOINS_PREVIOUS.match(chr(code)) else _COMPLEX
        return self[code]


_TABLES = {chinese: _OneToOne(chinese) for chinese in (False, True)}


def fold(text: str, lang: str = "") -> Folded:
    """Lower-case, in one width, without stress marks or invisible characters; Chinese in Simplified forms."""
    table = _TABLES[lang == "zho"]
    quick = text.translate(table)
    if _COMPLEX not in quick:
        return Folded(quick)
    pieces: list[str] = []
    sources: list[Span] = []
    for cluster in _CLUSTER.finditer(text):
        start, end = cluster.span()
        simple = end - start == 1 and quick[start] != _COMPLEX
        pieces.append(quick[start] if simple else _fold_cluster(cluster[0], table.chinese))
        sources += [(start, end)] * len(pieces[-1])
    return Folded("".join(pieces), sources)
