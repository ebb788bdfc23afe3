"""Distillation: a finished system labels text for the readers of a new one, with its doubts kept."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from filelock import FileLock
from tqdm import tqdm

from hybrid.ballots import Example, Sentence
from hybrid.ensemble.calibration import Calibrated
from hybrid.errors import InputError
from hybrid.labelled import Split
from hybrid.records import Row
from hybrid.store import BallotStore
from hybrid.system import System

log = logging.getLogger(__name__)

_FLOOR = 0.04  # a less likely opinion teaches nothing
_CHUNK = 1024  # sentences whose ballots are stored together


class Teaching(NamedTuple):
    teacher: Path
    rows: Sequence[Row]


def _sentences(system: System, rows: Sequence[Row], split: Split) -> list[Sentence]:
    """The rows' sentences, and those that are labelled for task 1 alone."""
    domains, errors, sentences = {example.sentence.domain for example in split.train}, [], []
    for row in rows:
        route = system.router.route(row, system.task, None, None)
        if route.error or (route.pieces and route.domain not in domains):
            errors.append(route.error or f"The training data has no {route.domain} reviews.")
        else:
            sentences += [piece.sentence for piece in route.pieces]
    if not sentences:
        raise InputError(
            " ".join(["The unlabelled file has no review for the teacher to label.", *errors[:1]])
        )
    if errors:
        log.warning("%d unlabelled rows are left out. The first: %s", len(errors), errors[0])
    sentences += [e.sentence._replace(aspects=None) for e in split.lessons() if e.task == "1"]
    return [sentence for sentence in dict.fromkeys(sentences) if not split.holds_out(sentence)]


def _labelled(system: System, sentences: Sequence[Sentence], store: BallotStore) -> Iterator[Example]:
    panels = [system.manifest.ensemble.for_corpus(sentence.corpus)[0] for sentence in sentences]
    asked = [(name, s) for s, panel in zip(sentences, panels, strict=True) for name in panel.voters]
    cast = iter(system.election.ballots(asked, store))
    for sentence, panel in zip(sentences, panels, strict=True):
        assert isinstance(panel, Calibrated)
        ballots = [next(cast) for _ in panel.voters]
        if not any(ballot.error for ballot in ballots):
            beliefs = panel.beliefs(sentence, ballots)
            opinions = tuple(vote.to_opinion(sentence, p) for vote, p in beliefs if p >= _FLOOR)
            yield Example(system.fingerprint, sentence, opinions, system.task)


def taught(teaching: Teaching, split: Split, ballots: Path) -> tuple[Example, ...]:
    """Examples whose opinions each have a probability, and whose ID stands for the teacher."""
    with System(teaching.teacher) as system:
        if not isinstance(system.manifest.ensemble.for_corpus("*")[0], Calibrated):
            raise InputError(
                "a teacher must find opinions, and have a `learned` ensemble to say how likely they are.",
                teaching.teacher,
            )
        sentences = _sentences(system, teaching.rows, split)
        examples: list[Example] = []
        with (
            FileLock(ballots.with_suffix(".lock")),  # of several processes one asks, and the others read
            closing(BallotStore(ballots, system.fingerprint)) as store,
            tqdm(desc="Asking the teacher", total=len(sentences), unit="sentence") as bar,
        ):
            for start in range(0, len(sentences), _CHUNK):
                examples += _labelled(system, chunk := sentences[start : start + _CHUNK], store)
                bar.update(len(chunk))
    if not examples:
        raise InputError("this teacher could label none of the unlabelled text.", teaching.teacher)
    log.info("The teacher labelled %d of %d sentences.", len(examples), len(sentences))
    return tuple(examples)
