"""Accept, keep as uncertain, or reject an opinion by the weighted share of voters that gave it."""

from collections.abc import Sequence
from typing import Literal

from pydantic import BaseModel, ConfigDict

from hybrid.ballots import Ballot, Sentence
from hybrid.ensemble.candidates import Case, Judged, Level, merged, pooled
from hybrid.evaluation.metrics import Tally
from hybrid.records import Task

_WEIGHTS = (0.0, 0.25, 0.5, 1.0, 2.0)
_THRESHOLDS = (0.5, 0.4, 0.6, 0.3, 0.7, 0.2, 0.1)  # the first of equals wins
_ROUNDING = 1e-9


class Agreement(BaseModel):
    """With equal weights and the default thresholds: accept at n votes, reject at floor(n/2) or fewer."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    kind: Literal["agreement"] = "agreement"
    voters: tuple[str, ...]
    weights: tuple[float, ...]
    reject: float = 0.5
    accept: float = 1.0

    @classmethod
    def equal(cls, voters: Sequence[str]) -> "Agreement":
        return cls(voters=tuple(voters), weights=(1.0,) * len(voters))

    def judge(self, sentence: Sentence, ballots: Sequence[Ballot], level: Level) -> list[Judged]:
        """Triplets are the quadruplets without their category, so both levels count quadruplets."""
        if sentence.aspects is not None:
            ratings = zip(*(ballot.votes for ballot in ballots), strict=True)
            return [Judged(merged(list(zip(self.weights, votes, strict=True))), None) for votes in ratings]
        judged = []
        for candidate in pooled(sentence, ballots, self.weights, "quadruplet"):
            share = sum(w * score for w, score in zip(self.weights, candidate.scores, strict=True)) / sum(
                self.weights
            )
            if share > self.reject + _ROUNDING:
                judged.append(Judged(candidate.vote, share, share > self.accept - _ROUNDING))
        return judged


def _f1(panel: Agreement, cases: Sequence[Case], task: Task) -> float:
    return Tally.total(
        case.tally(
            panel.judge(case.example.sentence, [case.ballots[v] for v in panel.voters], "quadruplet"), task
        )
        for case in cases
    ).f1


def fit_agreement(voters: Sequence[str], cases: Sequence[Case], task: Task) -> Agreement:
    """Climb from the best of each voter alone and all together, so the result is never below any of them."""

    def best(weightings: Sequence[dict[str, float]]) -> Agreement:
        panels = [
            Agreement(voters=tuple(used), weights=tuple(used.values()), reject=threshold)
            for weights in weightings
            if (used := {voter: weights[voter] for voter in voters if weights.get(voter)})
            for threshold in _THRESHOLDS
        ]
        return max(panels, key=lambda panel: _f1(panel, cases, task))

    if not cases:
        return Agreement.equal(voters)
    panel = best([*({voter: 1.0} for voter in voters), dict.fromkeys(voters, 1.0)])
    for voter in voters if len(voters) > 1 else ():
        weights = dict(zip(panel.voters, panel.weights, strict=True))
        panel = best([weights, *(weights | {voter: weight} for weight in _WEIGHTS)])
    return panel
