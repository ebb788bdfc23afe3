"""Labelled sentences made ready to learn from: terms located, and a part held out."""

import hashlib
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from hybrid.ballots import Example, Sentence
from hybrid.records import NULL, Opinion, Span, Task
from hybrid.text.align import Aligner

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
        return replace(
            o, aspect_span=pair[0], opinion_span=pair[1], category=o.category and o.category.upper()
        )

    return Example(id, sentence, tuple(map(place, opinions)), task)


def is_located(opinion: Opinion) -> bool:
    terms = (opinion.aspect, opinion.aspect_span), (opinion.opinion, opinion.opinion_span)
    return all(span is not None or term in (NULL, None) for term, span in terms)


def lot(key: str) -> float:
    """A fixed number from 0 to 1 for an ID. Translations share their IDs, so they are drawn together."""
    return int.from_bytes(hashlib.sha256(key.encode()).digest()[:6]) / 2**48


def digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:16]


@dataclass(frozen=True)
class Split:
    """`train` and `dev` are learnt from; no voter ever sees `held_out`."""

    train: tuple[Example, ...] = ()
    dev: tuple[Example, ...] = ()
    held_out: tuple[Example, ...] = ()

    def __add__(self, other: "Split") -> "Split":
        return Split(self.train + other.train, self.dev + other.dev, self.held_out + other.held_out)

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
