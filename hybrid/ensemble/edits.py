"""Edits that need no language model: making one, and finding those that would mend an error."""

from collections.abc import Iterator
from typing import Literal, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from hybrid.ballots import Sentence, Vote
from hybrid.records import Opinion, Span
from hybrid.text.align import Aligner, overlap
from hybrid.text.fold import fold

Element = Literal["aspect", "opinion", "category", "whole"]
_TERMS: tuple[Element, ...] = ("aspect", "opinion")


class Edit(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    do: Literal["trim-start", "trim-end", "extend-start", "extend-end", "remap", "delete"]
    text: str = Field(min_length=1)
    to: str | None = None

    @model_validator(mode="after")
    def _has_target(self) -> Self:
        if (self.do == "remap") != bool(self.to):
            raise ValueError("`remap` needs `to`, and no other edit takes it")
        return self

    def suits(self, element: Element) -> bool:
        return element == "category" if self.do == "remap" else element in _TERMS

    def made(self, sentence: Sentence, vote: Vote, element: Element) -> Vote | None:
        """The vote after the edit, which leaves one that it does not fit alone. None is a deletion."""
        if self.do == "remap":
            return (
                vote._replace(category=str(self.to).upper()) if vote.category == self.text.upper() else vote
            )
        span: Span | None = getattr(vote, element)
        for place in Aligner(sentence.text, sentence.lang).places(self.text, exact=True) if span else ():
            if self.do == "delete" and place == span:
                return None
            if span and (edited := self._edge(sentence.text, span, place)):
                return vote._replace(aspect=edited) if element == "aspect" else vote._replace(opinion=edited)
        return vote

    def _edge(self, text: str, span: Span, place: Span) -> Span | None:
        (start, end), (first, last) = span, place
        match self.do:
            case "trim-start" if first == start and last < end:
                return end - len(text[last:end].lstrip()), end
            case "trim-end" if last == end and first > start:
                return start, start + len(text[start:first].rstrip())
            case "extend-start" if last <= start and not text[last:start].strip():
                return first, end
            case "extend-end" if first >= end and not text[end:first].strip():
                return start, last
        return None


def mending(sentence: Sentence, ours: Opinion, gold: Opinion | None) -> Iterator[tuple[Element, Edit]]:
    """The edits that would bring a near miss closer to its gold or, with no gold, remove an over-detection."""

    def between(a: int, b: int) -> str:
        return fold(sentence.text[min(a, b) : max(a, b)], sentence.lang).text.strip()

    for element in _TERMS:
        span, wanted = getattr(ours, f"{element}_span"), getattr(gold, f"{element}_span", None)
        if span and gold is None:
            yield element, Edit(do="delete", text=between(*span))
        elif span and wanted and overlap(span, wanted):
            if text := between(span[0], wanted[0]):
                yield element, Edit(do="trim-start" if span[0] < wanted[0] else "extend-start", text=text)
            if text := between(span[1], wanted[1]):
                yield element, Edit(do="trim-end" if span[1] > wanted[1] else "extend-end", text=text)
    if gold and ours.category and gold.category and ours.category != gold.category:
        yield "category", Edit(do="remap", text=ours.category, to=gold.category)
