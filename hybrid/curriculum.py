"""The rows of one epoch: the labelled ones, clauses joined into sentences, and rows without any opinion."""

import csv
import random
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from hybrid.ballots import Example, Sentence
from hybrid.labelled import EXTRA, Split
from hybrid.text.align import moved, overlap
from hybrid_data import FACTUAL

_CLAUSE = re.compile(r"[^,，、;；.。!！?？\s][^,，、;；.。!！?？]{7,}")
_BLANK_SHARE = 0.04


def factual() -> list[Example]:
    """Model-written sentences that hold no opinion. No corpus has any."""
    with FACTUAL.open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))
    return [Example("factual", Sentence(row["Text"], row["Lang"], row["Domain"]), ()) for row in rows]


def blank_clauses(example: Example) -> Iterator[Example]:
    """The clauses of a row that hold no term. An implicit opinion could be anywhere, so its row gives none."""
    if all(opinion.opinion_span for opinion in example.opinions):
        terms = [span for opinion in example.opinions for span in (opinion.aspect_span, opinion.opinion_span)]
        for clause in _CLAUSE.finditer(example.sentence.text):
            if not any(overlap(clause.span(), span) for span in terms):
                yield replace(
                    example, sentence=example.sentence._replace(text=clause[0].strip()), opinions=()
                )


def joined(clauses: Sequence[Example], rng: random.Random) -> Example:
    text, opinions = "", []
    for index, clause in enumerate(clauses, 1):
        opinions += [
            replace(
                o,
                aspect_span=moved(o.aspect_span, len(text)),
                opinion_span=moved(o.opinion_span, len(text)),
            )
            for o in clause.opinions
        ]
        text += clause.sentence.text.rstrip("，。") + (
            "。" if index == len(clauses) else rng.choice("，，，。")
        )
    return replace(clauses[0], sentence=clauses[0].sentence._replace(text=text), opinions=tuple(opinions))


def replayed(split: Split, share: float, rng: random.Random) -> list[Example]:
    """A share of the train rows, for a reader that knows them already, and all the others."""
    train = tuple(e for e in split.train if share == 1 or e.sentence.style == EXTRA or rng.random() < share)
    return [*replace(split, train=train or split.train).lessons(), *split.taught]


def epoch(examples: Sequence[Example], rng: random.Random, *, blanks: bool) -> list[Example]:
    rows = [example for example in examples if example.sentence.style != "clauses"]
    clauses = [example for example in examples if example.sentence.style == "clauses"]
    rng.shuffle(clauses)
    while clauses:
        rows.append(
            joined([clauses.pop() for _ in range(min(len(clauses), rng.choice([1, 2, 3, 3, 4])))], rng)
        )
    if blanks:
        most = round(_BLANK_SHARE * len(rows))
        langs = {example.sentence.lang for example in examples}
        for source in (
            [clause for example in examples for clause in blank_clauses(example)],
            [example for example in factual() if example.sentence.lang in langs],
        ):
            rows += rng.sample(source, min(most, len(source)))
    return rows
