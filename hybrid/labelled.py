"""Labelled sentences made ready to learn from: terms located, and a part held out."""

import hashlib
import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from pydantic import BaseModel, ConfigDict

from hybrid.ballots import Example, Sentence
from hybrid.records import NULL, Opinion, Span, Task
from hybrid.text.align import Aligner, moved
from hybrid.text.fold import fold
from hybrid.text.sentences import split_sentences

EXTRA = "extra"  # the style of labels by another hand
_RETYPE = [
    (re.compile(r" ?n ' t\b| n't\b"), "n't"),
    (re.compile(r" ' ?(s|m|d|t|ve|re|ll)\b"), r"'\1"),
    (re.compile(r" (?=[,.!?;:%)])|(?<=[($]) "), ""),
    (re.compile(r"(?<=\w) - (?=\w)"), "-"),
]


def detokenised(text: str) -> str:
    """Tokenised English as someone would have typed it."""
    for pattern, typed in _RETYPE:
        text = pattern.sub(typed, text)
    return text


def located(id: str, sentence: Sentence, opinions: Sequence[Opinion], task: Task) -> Example:
    """An example whose terms have spans. A term that is not in the text keeps its spelling and has none."""
    if sentence.style == "tokenised":
        sentence = sentence._replace(text=detokenised(sentence.text))
        opinions = [
            replace(o, aspect=detokenised(o.aspect), opinion=o.opinion and detokenised(o.opinion))
            for o in opinions
        ]
    aligner = Aligner(sentence.text, sentence.lang)
    if task == "1":
        aspects = tuple(opinion.aspect for opinion in opinions)
        spans = aligner.mentions(aspects)
        rated = tuple(replace(o, aspect_span=span) for o, span in zip(opinions, spans, strict=True))
        return Example(id, sentence._replace(aspects=aspects), rated, task)

    def place(o: Opinion) -> Opinion:
        pair: tuple[Span | None, Span | None] = o.aspect_span, o.opinion_span
        if (sentence.term(pair[0]), sentence.term(pair[1])) != (o.aspect, o.opinion):
            pair = aligner.pair(o.aspect, o.opinion or NULL) or (None, None)
        # A label is certain, even if it is a corrected prediction that still has its confidence.
        category = o.category and o.category.upper()
        return replace(o, aspect_span=pair[0], opinion_span=pair[1], category=category, confidence=None)

    return Example(id, sentence, tuple(map(place, opinions)), task)


def is_located(opinion: Opinion) -> bool:
    terms = (opinion.aspect, opinion.aspect_span), (opinion.opinion, opinion.opinion_span)
    return all(span is not None or term in (NULL, None) for term, span in terms)


def by_sentence(examples: Iterable[Example]) -> tuple[Example, ...]:
    """Whole reviews as the sentences that `predict` will read, unless an opinion belongs to no one of them."""
    cut: list[Example] = []
    for example in examples:
        whole, parts = example.sentence, []
        for start, end in split_sentences(whole.text, whole.lang):
            own = tuple(
                replace(
                    o, aspect_span=moved(o.aspect_span, -start), opinion_span=moved(o.opinion_span, -start)
                )
                for o in example.opinions
                if (spans := [span for span in (o.aspect_span, o.opinion_span) if span])
                and all(start <= first and last <= end for first, last in spans)
            )
            parts.append(replace(example, sentence=whole._replace(text=whole.text[start:end]), opinions=own))
        clean = example.task != "1" and sum(len(part.opinions) for part in parts) == len(example.opinions)
        cut += parts if clean else [example]
    return tuple(cut)


def lot(key: str) -> float:
    """A fixed number from 0 to 1 for an ID. Translations share their IDs, so they are drawn together."""
    return int.from_bytes(hashlib.sha256(key.encode(errors="replace")).digest()[:6]) / 2**48


def by_corpus(examples: Sequence[Example], most: int) -> dict[str, list[Example]]:
    """At most so many of each corpus: those labelled in the style to predict first, then by lot."""
    groups: dict[str, list[Example]] = {}
    for example in sorted(examples, key=lambda example: (example.sentence.style, lot(example.id))):
        groups.setdefault(example.sentence.corpus, []).append(example)
    return {corpus: groups[corpus][:most] for corpus in sorted(groups)}


def digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:32]


@dataclass(frozen=True)
class Split:
    """`train` and `dev` are learnt from; no voter ever sees `held_out`."""

    train: tuple[Example, ...] = ()
    dev: tuple[Example, ...] = ()
    held_out: tuple[Example, ...] = ()
    taught: tuple[Example, ...] = ()  # labelled by a teacher, with probabilities that only a reader can learn

    def __add__(self, other: "Split") -> "Split":
        return Split(self.train + other.train, self.dev + other.dev, self.held_out + other.held_out)

    def in_languages(self, langs: Collection[str]) -> "Split":
        parts = self.train, self.dev, self.held_out, self.taught
        return Split(*(tuple(e for e in part if e.sentence.lang in langs) for part in parts))

    @cached_property
    def _held_out_texts(self) -> set[str]:
        return {fold(example.sentence.text).text for example in self.held_out}

    def holds_out(self, sentence: Sentence) -> bool:
        return fold(sentence.text).text in self._held_out_texts

    def lessons(self) -> list[Example]:
        """Dev rows count twice: they are few, and the closest to what will be predicted."""
        return [*self.train, *self.dev, *self.dev]


def reserve(train: Iterable[Example], dev: Iterable[Example], train_share: float, dev_share: float) -> Split:
    held_out: list[Example] = []

    def rest(examples: Iterable[Example], share: float) -> tuple[Example, ...]:
        kept: list[Example] = []
        for example in examples:
            (held_out if lot(example.id) < share else kept).append(example)
        return tuple(kept)

    return Split(rest(train, train_share), rest(dev, dev_share), tuple(held_out))


def as_rating(example: Example) -> Example:
    """The same row as a task 1 question: its aspects are given."""
    aspects = tuple(opinion.aspect for opinion in example.opinions)
    return replace(example, sentence=example.sentence._replace(aspects=aspects), task="1")


class Conventions(BaseModel):
    """How the labels that a system learnt from are made, and so how it answers."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    task: Task  # the richest task that they are labelled for
    implicit: dict[str, tuple[str, ...]]  # every corpus, with the terms that may be NULL there
    rated: tuple[str, ...] = ()  # the corpora with task 1 rows of their own

    @classmethod
    def of(cls, split: Split) -> "Conventions":
        """Dev rows speak for their corpus where it has any: English train has NULL terms, its dev has none."""
        implicit: dict[str, tuple[str, ...]] = {}
        for examples in (split.train, split.dev):
            opinions: dict[str, list[Opinion]] = {}
            for example in examples:
                implicit.setdefault(example.sentence.corpus, ())
                if example.task != "1":
                    opinions.setdefault(example.sentence.corpus, []).extend(example.opinions)
            for corpus, own in opinions.items():
                implicit[corpus] = tuple(
                    term
                    for term in ("aspect", "opinion")
                    if sum(getattr(o, term) == NULL for o in own) > len(own) / 100
                )
        examples = split.train + split.dev
        tasks = {example.task for example in examples if example.opinions}
        richest: tuple[Task, ...] = ("3", "2", "aste", "1")
        rated = {example.sentence.corpus for example in examples if example.task == "1"}
        return cls(task=next(t for t in richest if t in tasks), implicit=implicit, rated=tuple(sorted(rated)))

    def allows(self, corpus: str, aspect: Span | None, opinion: Span | None) -> bool:
        implicit = self.implicit.get(corpus, ())
        return (aspect is not None or "aspect" in implicit) and (opinion is not None or "opinion" in implicit)

    def conforming(self, examples: Iterable[Example]) -> list[Example]:
        """The examples without labels that a system could not give. A row that loses them all is left out."""
        kept = []
        for example in examples:
            corpus = example.sentence.corpus
            opinions = tuple(
                o
                for o in example.opinions
                if example.task == "1"
                or (is_located(o) and self.allows(corpus, o.aspect_span, o.opinion_span))
            )
            if opinions or not example.opinions:
                kept.append(replace(example, opinions=opinions))
        return kept
