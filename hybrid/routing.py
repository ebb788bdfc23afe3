"""From a row to the sentences that voters read: its language, its domain, and its pieces."""

from collections.abc import Mapping
from typing import NamedTuple

from hybrid.ballots import Sentence
from hybrid.errors import InputError
from hybrid.manifest import Manifest
from hybrid.records import MAX_ASPECTS, MAX_CHARACTERS, Row, Task
from hybrid.taxonomy import Taxonomy
from hybrid.text.align import Aligner
from hybrid.text.domain import DomainDetector
from hybrid.text.language import detect_language, has_words, language_code
from hybrid.text.sentences import split_sentences


class Piece(NamedTuple):
    start: int
    sentence: Sentence
    given: tuple[int, ...] = ()  # which of the row's given aspects it is asked about


class Route(NamedTuple):
    lang: str | None
    domain: str | None
    pieces: list[Piece]
    error: str | None = None


class Router:
    def __init__(
        self, manifest: Manifest, taxonomies: Mapping[str, Taxonomy], own_domain: str | None
    ) -> None:
        self._usual: dict[str, str] = {}
        for corpus in manifest.conventions.implicit:
            lang, _, domain = corpus.partition("_")
            self._usual.setdefault(lang, domain)
        self.languages, self.domains, self._own_domain = tuple(self._usual), tuple(taxonomies), own_domain
        self._detector = DomainDetector(
            {name: t.keywords for name, t in taxonomies.items()}, manifest.domain_terms
        )

    def refusal(self, lang: str | None, domain: str | None) -> str | None:
        if lang and language_code(lang) not in self.languages:
            return f"This system reads {', '.join(self.languages)}, not the language {lang!r}."
        if domain and domain.strip().lower() not in self.domains:
            return (
                f"This system knows the domains {', '.join(self.domains)}, not {domain!r}. "
                "Describe your own with --taxonomy."
            )
        return None

    def check(self, lang: str | None, domain: str | None) -> None:
        if refusal := self.refusal(lang, domain):
            raise InputError(refusal)

    def route(self, row: Row, task: Task, lang: str | None, domain: str | None) -> Route:
        lang, domain = row.lang or lang, row.domain or domain or self._own_domain
        lang, domain = lang and language_code(lang), domain and domain.strip().lower()
        if error := row.error or _unreadable(row, task) or self.refusal(lang, domain):
            return Route(lang, domain, [], error)
        if not has_words(row.text):
            return Route(
                lang,
                domain,
                [],
                "The text has no words to rate aspects by." if row.aspects and task == "1" else None,
            )
        lang = lang or detect_language(row.text, self.languages)
        if refusal := self.refusal(lang, None):
            return Route(lang, domain, [], f"{refusal} If that was detected wrongly, give the language.")
        domain = domain or self._detector.detect(row.text, lang, self._usual[lang])
        spans = [(0, len(row.text))] if row.presplit else split_sentences(row.text, lang)
        pieces = [Piece(start, Sentence(row.text[start:end], lang, domain)) for start, end in spans]
        return Route(lang, domain, _with_aspects(row, lang, domain, pieces) if task == "1" else pieces)


def _unreadable(row: Row, task: Task) -> str | None:
    if len(row.text) > MAX_CHARACTERS:
        return (
            f"The text has {len(row.text):,} characters; the limit is {MAX_CHARACTERS:,}. Split it into rows."
        )
    if task == "1" and row.aspects is None:
        return "Task 1 rates given aspects, and this row has no Aspect list."
    if task == "1" and len(row.aspects or ()) > MAX_ASPECTS:
        return f"The row gives more than {MAX_ASPECTS} aspects."
    return None


def _with_aspects(row: Row, lang: str, domain: str, pieces: list[Piece]) -> list[Piece]:
    """Each given aspect is rated in the sentence that names it, or else in the whole text."""
    aspects, whole = row.aspects or (), Piece(0, Sentence(row.text, lang, domain))
    spans = Aligner(row.text, lang).mentions(aspects) if len(pieces) > 1 else [None] * len(aspects)
    homes: dict[Piece, list[int]] = {}
    for index, span in enumerate(spans):
        inside = (
            p for p in pieces if span and p.start <= span[0] and span[1] <= p.start + len(p.sentence.text)
        )
        homes.setdefault(next(inside, whole), []).append(index)
    return [
        Piece(piece.start, piece.sentence._replace(aspects=tuple(aspects[i] for i in given)), tuple(given))
        for piece, given in homes.items()
    ]
