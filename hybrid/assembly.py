"""From the verdicts on a row's sentences to its record."""

from collections.abc import Mapping
from dataclasses import replace

from hybrid.ballots import Sentence
from hybrid.ensemble.bands import Bands
from hybrid.ensemble.candidates import Judged
from hybrid.ensemble.election import Verdict
from hybrid.records import Opinion, Record, Row, Status, Task
from hybrid.routing import Piece, Route
from hybrid.text.align import moved


def _opinion(piece: Piece, judged: Judged, task: Task, bands: Bands) -> Opinion:
    vote, has_phrase = judged.vote, task not in ("1", "aesc")
    valence, arousal = (None if value is None else round(value, 2) for value in (vote.valence, vote.arousal))
    polarity = vote.polarity or (None if valence is None else bands.polarity(valence))
    rated = task in ("1", "2", "3")
    return Opinion(
        piece.sentence.term(vote.aspect),
        piece.sentence.term(vote.opinion) if has_phrase else None,
        vote.category if task == "3" else None,
        valence if rated else None,
        arousal if rated else None,
        None if task == "aope" else polarity,
        None if judged.confidence is None else round(judged.confidence, 2),
        moved(vote.aspect, piece.start),
        moved(vote.opinion, piece.start) if has_phrase else None,
    )


def assemble(
    row: Row, route: Route, verdicts: Mapping[Sentence, Verdict], task: Task, bands: Bands
) -> Record:
    own = [(piece, verdicts[piece.sentence]) for piece in route.pieces]
    found = [
        (piece, [_opinion(piece, one, task, bands) for one in verdict.judged or ()]) for piece, verdict in own
    ]
    unread = sum(verdict.judged is None for _, verdict in own)
    if task == "1":
        rated = sorted(
            (at, o) for piece, ratings in found for at, o in zip(piece.given, ratings, strict=False)
        )
        opinions = [replace(opinion, aspect=(row.aspects or ())[at]) for at, opinion in rated]
    else:
        # An opinion that a review repeats stands once, where it is surest.
        every = sorted((o for _, some in found for o in some), key=lambda o: o.confidence or 0)
        opinions = sorted(
            {o.key(task): o for o in every}.values(),
            key=lambda o: (o.aspect_span or (-1,), o.opinion_span or (-1,)),
        )
    error = (
        route.error or "; ".join(dict.fromkeys(verdict.error for _, verdict in own if verdict.error)) or None
    )
    status: Status = "ok" if opinions else "empty"
    if error:
        status = "failed" if unread == len(own) else "partial"
    return Record(
        row.id, row.text, route.lang, route.domain, task, status, tuple(opinions), error, row.columns
    )
