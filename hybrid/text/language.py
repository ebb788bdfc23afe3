"""Language codes, and telling which language a review is in."""

import math
from collections.abc import Collection
from functools import cache
from typing import Any

import regex

from hybrid.text.fold import fold

LANGUAGES = {
    "eng": ("en", "english"),
    "jpn": ("ja", "jp", "japanese"),
    "rus": ("ru", "russian"),
    "tat": ("tt", "tatar"),
    "ukr": ("uk", "ua", "ukrainian"),
    "zho": ("zh", "chi", "cmn", "yue", "wuu", "cn", "chinese"),
}
_CODES = {spelling: code for code, spellings in LANGUAGES.items() for spelling in (code, *spellings)}
# Many short Tatar and Ukrainian sentences use only letters that Russian has. Their common words tell them apart.
_TATAR = (
    r"бик|иде|юк|шул|шулай|шундый|шактый|нинди|монда|гына|тагын|барысы|безне|аны|алар|булды|зур"
    r"|(?:оша[дтм]|яхшы|начар|ямьле|искиткеч|матур)\w*"
)
_UKRAINIAN = (
    r"дуже|бу(?:в|ло|ли)|але|що|щоб|цей?|цю|ця|ось|теж|також|як|ще|вже|ми|ви|й|з|трохи|завжди|дякую|раджу"
    r"|страв[аиу]|(?:чудов|гарн|смачн)(?:ий|а|е|у|ого)|чудово|гарно|(?:сподоба|затишн)\w*"
    r"|\w+(?:ння|ськ(?:ий|а|е|ого|ому)|['’][яю]\w*)"
)
_SCRIPTS = {  # the first that occurs in a text names its likely languages, the likeliest first
    regex.compile(r"[\p{Hiragana}\p{Katakana}]"): ("jpn",),
    regex.compile(r"\p{Han}"): ("zho", "jpn"),
    regex.compile(r"[әөүҗңһ]"): ("tat",),
    regex.compile(r"[іїєґ]"): ("ukr",),
    regex.compile(rf"(?<![\w-])(?:{_TATAR})\b"): ("tat", "rus"),
    regex.compile(rf"^(?!.*[ыэъё]).*(?<![\w-])(?:{_UKRAINIAN})\b", regex.DOTALL): ("ukr", "rus", "tat"),
    regex.compile(r"\p{Cyrillic}"): ("rus", "ukr", "tat"),
    regex.compile(r"\p{Latin}"): ("eng",),
}
_BASHKIR = regex.compile(r"[ҙҫҡғ]")
_NOISE = regex.compile(r"https?://\S+|\S+@\S+|<[^<>\s]*>")
_LETTER = regex.compile(r"\p{L}")
_SAMPLE = 600  # characters; more do not change the answer
_DOUBT = 8.5  # how far another language must lead one of the system's, in log odds
# These often lead on short Tatar, Ukrainian or English, and by far more on their own text.
_KIN = ("be", "kk", "ky", "pcm")


def language_code(name: str) -> str:
    """`en`, `EN-us` and `English` are all `eng`. Any other language keeps the code that it was given."""
    code = name.strip().lower().replace("_", "-").partition("-")[0]
    return _CODES.get(code, code)


def has_words(text: str) -> bool:
    return _LETTER.search(text) is not None


@cache
def _identifier() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    return LanguageIdentifier.from_model_file(MODEL_FILE)


def detect_language(text: str, known: Collection[str]) -> str:
    """The text's language. Short texts are hard to tell, so a `known` one in the right script is preferred."""
    sample = _NOISE.sub(" ", fold(text[:_SAMPLE]).text)
    ranked = _identifier().rank(sample)
    best, top = language_code(ranked[0][0]), ranked[0][1]
    fitting = next((langs for script, langs in _SCRIPTS.items() if script.search(sample)), ())
    if best == "ba" and not _BASHKIR.search(sample):  # a close relative, but with letters of its own
        best = "tat"
    # A product name in Latin letters does not make a Chinese or Japanese review any less so.
    ideographic = bool({"jpn", "zho"} & set(fitting)) and best not in ("jpn", "zho", "ko")
    trusted = best in known and fitting[:1] not in (("tat",), ("ukr",))
    margin = math.inf if ideographic else _DOUBT / 4 if trusted else _DOUBT * (3 if best in _KIN else 1)
    close = {_CODES.get(name) for name, score in ranked if top - score <= margin}
    return next((code for code in fitting if code in known and code in close), best)
