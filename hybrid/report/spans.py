"""Spans that can be trusted, for showing opinions in their text."""

from hybrid.ballots import Sentence
from hybrid.labelled import located
from hybrid.records import Opinion, Record


def placed(record: Record) -> tuple[Opinion, ...]:
    """The record's opinions. Terms are looked up if a span is missing, as in official files, or is stale."""
    sentence = Sentence(record.text, record.lang or "", record.domain or "")
    if all(
        term is None or sentence.term(span) == term
        for o in record.opinions
        for term, span in ((o.aspect, o.aspect_span), (o.opinion, o.opinion_span))
    ):
        return record.opinions
    return located(str(record.id), sentence, record.opinions, record.task).opinions
