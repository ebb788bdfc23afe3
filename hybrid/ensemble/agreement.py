"""Accept, keep as uncertain, or reject an opinion by the weighted share of voters that gave it."""

import operator
from collections.abc import Mapping, Sequence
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

    def quorum(self, sentence: Sentence, cast: Mapping[str, Ballot], certainty: bool) -> "Agreement":
        """The weightiest voters alone, as few as leave the rest no way to change which opinions are kept.

        It names the next ones to ask until their ballots are in `cast`. With `certainty`, the rest must not
        be able to make an opinion uncertain either.
        """
        ranked = sorted(zip(self.voters, self.weights, strict=True), key=lambda voter: -voter[1])
        total = sum(self.weights)
        bounds = [self.reject + _ROUNDING, *([self.accept - _ROUNDING] if certainty else [])]
        for count in range(1, len(ranked)):
            voters, weights = zip(*ranked[:count], strict=True)
            rest, shares = 1 - sum(weights) / total, [0.0]  # the rest might all propose something new
            if all(voter in cast for voter in voters):
                found = pooled(sentence, [cast[voter] for voter in voters], weights, "quadruplet")
                shares += [sum(map(operator.mul, weights, one.scores)) / total for one in found]
            if not any(share <= bound < share + rest for share in shares for bound in bounds):
                return self.model_copy(update={"voters": voters, "weights": weights})
        return self

    def judge(self, sentence: Sentence, ballots: Sequence[Ballot], level: Level) -> list[Judged]:
        """Triplets are the quadruplets without their category, so both levels count quadruplets."""
        if sentence.aspects is not None:
            ratings = zip(*(ballot.votes for ballot in ballots), strict=True)
            return [Judged(merged(list(zip(self.weights, votes, strict=True))), None) for votes in ratings]
        judged = []
        for candidate in pooled(sentence, ballots, self.weights, "quadruplet"):
            share = sum(map(operator.mul, self.weights, candidate.scores)) / sum(self.weights)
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
