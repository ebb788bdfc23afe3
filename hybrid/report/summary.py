"""What all the rows add up to: statuses, categories, the plane, praise and complaints."""

from collections import Counter
from typing import Any

from hybrid.records import Polarity, Record
from hybrid.report.figures import BANDS, Cell, Figures, Ledger, Mention

_ROOM = 40_000
_TOPICS, _TERMS, _PHRASES = 200, 50, 3


class Summary:
    def __init__(self) -> None:
        self.statuses: Counter[str] = Counter()
        self.total = Figures()
        self.categorised = self.polar = False
        self.topics: Ledger[str] = Ledger(_ROOM)
        self.plane: Ledger[Cell] = Ledger(_ROOM)
        self.terms: Ledger[tuple[Polarity | None, str]] = Ledger(_ROOM)
        self.phrases: Ledger[tuple[Polarity | None, str, str]] = Ledger(_ROOM)

    def add(self, record: Record, mentions: list[Mention]) -> Figures:
        """Counts a row, and returns its own figures."""
        self.statuses[record.status] += 1
        row = Figures()
        for opinion, mention in zip(record.opinions, mentions, strict=True):
            self.categorised |= bool(opinion.category)
            self.polar |= bool(mention.polarity)
            one = Figures.of(mention)
            row.add(one)
            self.topics.add(mention.topic, one)
            self.terms.add((mention.polarity, mention.term), one)
            if mention.phrase:
                self.phrases.add((mention.polarity, mention.term, mention.phrase), one)
            if mention.cell:
                self.plane.add(mention.cell, one)
        self.total.add(row)
        return row

    def _terms(self, polarity: Polarity | None) -> list[dict[str, Any]]:
        top = {term: figures for (_, term), figures in self.terms.top(_TERMS, lambda key: key[0] == polarity)}
        phrases: dict[str, list[str]] = {term: [] for term in top}
        for (_, term, phrase), _ in self.phrases.top(_ROOM, lambda key: key[0] == polarity and key[1] in top):
            phrases[term].append(phrase)
        return [
            {"name": term, "phrases": phrases[term][:_PHRASES], **figures.to_json()}
            for term, figures in top.items()
        ]

    def to_json(self) -> dict[str, Any]:
        return {
            "rows": self.statuses.total(),
            "statuses": self.statuses,
            "total": self.total.to_json(),
            "categorised": self.categorised,
            "polar": self.polar,
            "bands": BANDS,
            "exact": self.topics.exact and self.terms.exact,
            "topics": [{"name": name, **figures.to_json()} for name, figures in self.topics.top(_TOPICS)],
            "plane": [{"cell": cell, **figures.to_json()} for cell, figures in self.plane.top(_ROOM)],
            "praise": self._terms("positive"),
            "complaints": self._terms("negative"),
            "unrated": self._terms(None),
        }
