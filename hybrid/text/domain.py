"""Telling which domain a review is about, from the words in it."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping

from hybrid.ballots import Example
from hybrid.text.fold import UNIT, fold

_MOST_TERMS = 150
_LEAST_COUNT = 4
_LONGEST = 12  # characters: a term, never a sentence


def telling_terms(examples: Iterable[Example]) -> dict[str, tuple[str, ...]]:
    """Each domain's frequent aspects that are not also aspects of another domain."""
    counts: dict[str, Counter[str]] = {}
    for example in examples:
        terms = [fold(o.aspect, example.sentence.lang).text for o in example.opinions if o.aspect_span]
        counts.setdefault(example.sentence.domain, Counter()).update(
            t for t in terms if 1 < len(t) <= _LONGEST
        )
    everywhere = sum(counts.values(), Counter[str]())
    return {
        domain: tuple(
            t for t, n in own.most_common(_MOST_TERMS) if n >= max(_LEAST_COUNT, 0.95 * everywhere[t])
        )
        for domain, own in counts.items()
        if len(counts) > 1
    }


def _pattern(words: Iterable[str]) -> re.Pattern[str]:
    """A word of a spaced script must begin a word, and a short one must all but end it too."""

    def one(word: str) -> str:
        if len(UNIT.findall(word[:2])) > 1 or len(word) == 1:
            return re.escape(word)
        # Looking back from after the first letter lets the search skip to the letters that start a word.
        start = rf"{re.escape(word[0])}(?<![a-zа-я].)"
        return start + re.escape(word[1:]) + ("(?![a-rt-z])" if len(word) < 5 else "")

    forms = {fold(word, lang).text for word in words for lang in ("", "zho")}
    return re.compile("|".join(map(one, sorted(filter(None, forms), key=len, reverse=True))) or "(?!)")


class DomainDetector:
    """A taxonomy's own keywords count double: mined terms such as "service" are less sure signs."""

    def __init__(self, keywords: Mapping[str, Iterable[str]], terms: Mapping[str, Iterable[str]]) -> None:
        self._patterns = {
            domain: (_pattern(own), _pattern(terms.get(domain, ()))) for domain, own in keywords.items()
        }

    def detect(self, text: str, lang: str, usual: str) -> str:
        """The domain with the most distinct signs in the text; `usual` where none leads."""
        if len(self._patterns) < 2:
            return usual
        folded = fold(text[:2000], lang).text
        signs = {
            domain: 2 * len(set(keywords.findall(folded))) + bool(terms.search(folded))
            for domain, (keywords, terms) in self._patterns.items()
        }
        return max([usual, *signs], key=lambda domain: signs.get(domain, 0))
