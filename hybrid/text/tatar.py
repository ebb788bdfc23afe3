"""Tatar in the spelling of its relatives, for an encoder that knows Kazakh and Kyrgyz but never saw Tatar.

Tatar shifted its vowels. Shifting them back turns many words into ones that the vocabulary has whole:
күңелсез is Kazakh көңілсіз. Every letter stays one letter, so spans keep their places.
"""

import re
from collections.abc import Callable, Iterator

WORD = re.compile("[а-яёәөүҗңһ]+")
_RUSSIAN = re.compile("[фцщёъь]")  # a loan, which the model knows from Russian
_FIRST_SYLLABLE = re.compile("[^аәеиоөуүыэюя]*.?")
_BACK, _FRONT = re.compile("[аыуоя]"), re.compile("[әөүи]")
# For the first syllable, and for the rest.
_KAZAKH = str.maketrans("еэиуоүөҗ", "ііеоұөүж"), str.maketrans("еәҗү", "іежу")
_KYRGYZ = str.maketrans("еэиуоүөҗәһ", "ииеоуөүжех"), str.maketrans("еәҗ", "иеж")
_UVULAR, _SIBILANTS = str.maketrans("кг", "қғ"), str.maketrans("чш", "шс")


def _spellings(word: str) -> Iterator[str]:
    for form in dict.fromkeys([word, re.sub("^й", "ж", word).replace("х", "к")]):
        cut = len(_FIRST_SYLLABLE.findall(form)[0])
        kazakh, kyrgyz = (form[:cut].translate(a) + form[cut:].translate(b) for a, b in (_KAZAKH, _KYRGYZ))
        if _BACK.search(form) and not _FRONT.search(form):
            kazakh = kazakh.translate(_UVULAR)
        yield from (kazakh.translate(_SIBILANTS), kazakh, kyrgyz)


def respelt(word: str, tokens: Callable[[str], int]) -> str:
    """The spelling of a lower-case word that takes the fewest tokens."""
    return word if _RUSSIAN.search(word) else min(dict.fromkeys([*_spellings(word), word]), key=tokens)
