"""Votes for the same opinion, pooled."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Literal, NamedTuple

from hybrid.ballots import Ballot, Example, Sentence, Vote
from hybrid.evaluation.metrics import Tally, tally
from hybrid.records import Polarity, Task

Level = Literal["pair", "quadruplet"]


def level_of(task: Task) -> Level:
    return "quadruplet" if task == "3" else "pair"


class Candidate(NamedTuple):
    vote: Vote
    scores: list[float]  # each voter's, 0 where it did not propose this
    pair_scores: list[float]  # the same for the two terms alone


class Judged(NamedTuple):
    """An opinion that was not rejected. Rules may touch it only if it is not `certain`."""

    vote: Vote
    confidence: float | None
    certain: bool = True


class Case(NamedTuple):
    """A held-out row with every voter's ballot. A failed ballot counts as an empty one."""

    example: Example
    ballots: Mapping[str, Ballot]

    def tally(self, judged: Iterable[Judged], task: Task) -> Tally:
        """Polarity is left aside: it is decided after the ensemble has chosen the pairs."""
        sentence, task = self.example.sentence, task if task in ("2", "3") else "aope"
        votes = distinct(sentence, judged, level_of(task))
        return tally([one.vote.to_opinion(sentence) for one in votes], self.example.opinions, task)


def key_of(sentence: Sentence, vote: Vote, level: Level) -> tuple[str, ...]:
    terms = sentence.term(vote.aspect).lower(), sentence.term(vote.opinion).lower()
    return terms if level == "pair" else (*terms, vote.category or "")


def merged(weighted: Sequence[tuple[float, Vote]]) -> Vote:
    """The weightiest vote, with the weighted mean VA and the weighted majority's polarity."""
    if len(weighted) == 1:
        return weighted[0][1]
    best = max(weighted, key=lambda entry: entry[0] * entry[1].category_score)[1]
    rated = [
        (w, v.valence, v.arousal) for w, v in weighted if v.valence is not None and v.arousal is not None
    ]
    if total := sum(weight for weight, _, _ in rated):
        best = best._replace(
            valence=sum(weight * valence for weight, valence, _ in rated) / total,
            arousal=sum(weight * arousal for weight, _, arousal in rated) / total,
        )
    polarities: dict[Polarity, float] = defaultdict(float)
    for weight, vote in weighted:
        if vote.polarity:
            polarities[vote.polarity] += weight
    return best._replace(polarity=max(polarities, key=polarities.__getitem__, default=None))


def pooled(
    sentence: Sentence, ballots: Sequence[Ballot], weights: Sequence[float], level: Level
) -> list[Candidate]:
    """One candidate per distinct opinion. A voter counts once for it, however often it repeats itself."""
    proposals: dict[tuple[str, ...], dict[int, tuple[float, Vote]]] = {}
    pairs: dict[tuple[str, ...], list[float]] = {}
    for voter, ballot in enumerate(ballots):
        for vote in ballot.votes:
            key = key_of(sentence, vote, level)
            score = vote.pair_score * (1 if level == "pair" else vote.category_score)
            own = proposals.setdefault(key, {})
            if voter not in own or score > own[voter][0]:
                own[voter] = score, vote
            pair = pairs.setdefault(key[:2], [0.0] * len(ballots))
            pair[voter] = max(pair[voter], vote.pair_score)
    return [
        Candidate(
            merged([(weights[voter] * score, vote) for voter, (score, vote) in own.items()]),
            [own[voter][0] if voter in own else 0.0 for voter in range(len(ballots))],
            pairs[key[:2]],
        )
        for key, own in proposals.items()
    ]


def distinct(sentence: Sentence, judged: Iterable[Judged], level: Level) -> list[Judged]:
    """Opinions that became the same, by a rule or by losing their category, are averaged."""
    same: dict[tuple[str, ...], list[Judged]] = {}
    for one in judged:
        same.setdefault(key_of(sentence, one.vote, level), []).append(one)
    return [
        max(group, key=lambda one: one.confidence or 0)._replace(
            vote=merged([(1, one.vote) for one in group])
        )
        if len(group) > 1
        else group[0]
        for group in same.values()
    ]
