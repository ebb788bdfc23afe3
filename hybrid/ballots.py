"""What voters read and what they answer."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

from hybrid.records import NULL, Opinion, Polarity, Span, Task


class Sentence(NamedTuple):
    text: str
    lang: str
    domain: str
    aspects: tuple[str, ...] | None = None  # given aspects turn the question into task 1
    style: str = ""  # set on labelled rows that follow other conventions than the ones to predict
    left_out: bool = False  # a labelled row that must not be its own demonstration

    @property
    def corpus(self) -> str:
        return f"{self.lang}_{self.domain}"

    def term(self, span: Span | None) -> str:
        return NULL if span is None else self.text[span[0] : span[1]]


class Vote(NamedTuple):
    """One proposed opinion. Its terms are spans, so they are verbatim by construction; None is implicit."""

    aspect: Span | None
    opinion: Span | None
    category: str | None = None
    valence: float | None = None
    arousal: float | None = None
    polarity: Polarity | None = None
    pair_score: float = 1.0  # that this aspect and this opinion belong together
    category_score: float = 1.0  # that the category is right, given the pair

    def to_opinion(self, sentence: Sentence, confidence: float | None = None) -> Opinion:
        return Opinion(
            sentence.term(self.aspect),
            sentence.term(self.opinion),
            self.category,
            self.valence,
            self.arousal,
            self.polarity,
            confidence,
            self.aspect,
            self.opinion,
        )


class Ballot(NamedTuple):
    """One voter's answer for one sentence. In task 1 it has one vote per given aspect, in order."""

    votes: tuple[Vote, ...] = ()
    error: str | None = None  # a failure is not an empty list


class Voter(Protocol):
    uses_llm: bool

    def covers(self, sentence: Sentence) -> bool:
        """Whether this voter reads sentences of this language and domain, and this kind of question."""

    def start(self) -> None:
        """Load the model now, rather than at the first vote."""

    def vote(self, sentences: Sequence[Sentence]) -> list[Ballot]:
        """One ballot per sentence, in order."""


@dataclass(frozen=True, slots=True)
class Example:
    """A labelled sentence. `task` says which labels it has."""

    id: str
    sentence: Sentence
    opinions: tuple[Opinion, ...]
    task: Task = "3"
