"""Finding a term, as a model or a labeller spelt it, in its sentence."""

from difflib import SequenceMatcher
from itertools import accumulate, product

from hybrid.records import NULL, Span
from hybrid.text.fold import UNIT, fold

_NEAR = 0.8  # how alike a misspelt term and its repair must be


def overlap(a: Span | None, b: Span | None) -> bool:
    """Two implicit terms overlap too."""
    return a == b or (a is not None and b is not None and a[0] < b[1] and b[0] < a[1])


def moved(span: Span | None, by: int) -> Span | None:
    return span and (span[0] + by, span[1] + by)


def _distance(pair: tuple[Span | None, Span | None]) -> int:
    a, b = pair
    return 0 if a is None or b is None else min(abs(a[0] - b[1]), abs(b[0] - a[1]))


class Aligner:
    """Matches whole units only, so "tea" is never found in "steak". Case, width and spacing do not count."""

    def __init__(self, text: str, lang: str = "") -> None:
        self._lang = lang
        self._folded = fold(text, lang)
        self._units = [unit.span() for unit in UNIT.finditer(self._folded.text)]
        self._solid = self._folded.text.replace(" ", "")
        self._edges = list(accumulate((end - start for start, end in self._units), initial=0))
        self._unit_at = {edge: index for index, edge in enumerate(self._edges)}

    def places(self, term: str, *, exact: bool = False) -> list[Span]:
        """Every occurrence of the term; failing that, its closest near match; failing that, nothing."""
        wanted = fold(term, self._lang).text.replace(" ", "")
        if not wanted:
            return []
        found = [
            (index, self._unit_at[edge + len(wanted)])
            for index, edge in enumerate(self._edges)
            if self._solid.startswith(wanted, edge) and edge + len(wanted) in self._unit_at
        ]
        return [
            self._folded.source(self._units[first][0], self._units[stop - 1][1])
            for first, stop in (found if found or exact else self._nearest(wanted))
        ]

    def pair(self, aspect: str, opinion: str) -> tuple[Span | None, Span | None] | None:
        """The closest occurrences of the two terms, or None if one of them is not in the text."""
        options: list[list[Span | None]] = [
            [None] if term == NULL else list(self.places(term)) for term in (aspect, opinion)
        ]
        return min(product(options[0], options[1]), key=_distance, default=None)

    def mentions(self, aspects: tuple[str, ...]) -> list[Span | None]:
        """A place for each given aspect. One that is listed again moves on to its next mention, if any."""
        spans: list[Span | None] = []
        for index, aspect in enumerate(aspects):
            places = [] if aspect == NULL else self.places(aspect)
            spans.append(places[min(aspects[:index].count(aspect), len(places) - 1)] if places else None)
        return spans

    def _nearest(self, wanted: str) -> list[tuple[int, int]]:
        matcher = SequenceMatcher(b=wanted, autojunk=False)
        best, found = _NEAR, []
        for first, start in enumerate(self._edges):
            for stop in range(first + 1, len(self._edges)):
                if self._edges[stop] - start > 1.5 * len(wanted):
                    break
                matcher.set_seq1(self._solid[start : self._edges[stop]])
                if (
                    matcher.real_quick_ratio() > best
                    and matcher.quick_ratio() > best
                    and matcher.ratio() > best
                ):
                    best, found = matcher.ratio(), [(first, stop)]
        return found
