"""Sums over opinions, in bounded memory."""

import heapq
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import Any, Generic, NamedTuple, TypeVar

from hybrid.ensemble.bands import Bands
from hybrid.records import NULL, Opinion, Polarity

Key = TypeVar("Key", bound=Hashable)
Cell = tuple[float, float]

BANDS = Bands()
_STEP = 0.25  # the side of a cell of the valence-arousal plane


class Mention(NamedTuple):
    """An opinion, under the names that the report counts and filters it by."""

    topic: str  # its category, or its term where the task has none
    term: str  # its aspect, or its phrase where the aspect is implicit
    phrase: str
    polarity: Polarity | None
    valence: float | None
    cell: Cell | None

    @classmethod
    def of(cls, opinion: Opinion) -> "Mention":
        term, phrase = _plain(opinion.aspect), _plain(opinion.opinion)
        if not term:
            term, phrase = f"“{phrase}”" if phrase else "(implicit)", ""
        topic = opinion.category.upper() if opinion.category else term
        valence, arousal = opinion.valence, opinion.arousal
        if valence is None or arousal is None:
            return cls(topic, term, phrase, opinion.polarity, None, None)
        polarity = opinion.polarity or BANDS.polarity(valence)
        return cls(topic, term, phrase, polarity, valence, (_snapped(valence), _snapped(arousal)))


def _plain(term: str | None) -> str:
    return "" if term is None or term == NULL else " ".join(term.lower().split())


def _snapped(value: float) -> float:
    return round(min(9, max(1, value)) / _STEP) * _STEP


@dataclass(slots=True)
class Figures:
    opinions: int = 0
    positive: int = 0
    negative: int = 0
    rated: int = 0
    valence_sum: float = 0.0

    @classmethod
    def of(cls, mention: Mention) -> "Figures":
        polarity, valence = mention.polarity, mention.valence
        return cls(1, polarity == "positive", polarity == "negative", valence is not None, valence or 0.0)

    def add(self, other: "Figures") -> None:
        self.opinions += other.opinions
        self.positive += other.positive
        self.negative += other.negative
        self.rated += other.rated
        self.valence_sum += other.valence_sum

    @property
    def valence(self) -> float | None:
        return round(self.valence_sum / self.rated, 2) if self.rated else None

    def to_json(self) -> dict[str, Any]:
        return {
            "opinions": self.opinions,
            "positive": self.positive,
            "negative": self.negative,
            "valence": self.valence,
        }


class Ledger(Generic[Key]):
    """Figures by key. Past `room` keys it forgets the rarer half, whose counts start again if they return."""

    def __init__(self, room: int) -> None:
        self.room, self.exact = room, True
        self.entries: dict[Key, Figures] = {}

    def add(self, key: Key, figures: Figures) -> None:
        entry = self.entries.get(key)
        if entry is None:
            if len(self.entries) >= self.room:
                self.entries, self.exact = dict(self.top(self.room // 2)), False
            entry = self.entries[key] = Figures()
        entry.add(figures)

    def top(self, count: int, where: Callable[[Key], bool] = lambda _: True) -> list[tuple[Key, Figures]]:
        """The most frequent keys; among equals, those with the strongest feeling."""
        return heapq.nlargest(
            count,
            (item for item in self.entries.items() if where(item[0])),
            key=lambda item: (item[1].opinions, abs(item[1].valence_sum - 5 * item[1].rated)),
        )
