"""The cascade: one cheap voter reads everything, and only its least certain sentences go on to the rest."""

from collections.abc import Sequence

import numpy as np
from pydantic import BaseModel, ConfigDict

from hybrid.ballots import Ballot
from hybrid.ensemble.candidates import Case
from hybrid.ensemble.panels import Ensemble, verdict
from hybrid.evaluation.metrics import Tally
from hybrid.records import Task

_KEPT_GAIN = 0.8
_STEPS = 20


def doubt(ballot: Ballot) -> float:
    """The variance of the number of right opinions, by the voter's own scores."""
    return sum((score := vote.pair_score * vote.category_score) * (1 - score) for vote in ballot.votes)


class Cascade(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    gate: str
    doubts: tuple[float, ...]  # evenly spaced quantiles of the gate's doubt on held-out rows
    budget: float  # the share of sentences that go on

    def settles(self, ballot: Ballot) -> bool:
        """By a fixed level of doubt, not by rank in a batch, so that no answer depends on its neighbours."""
        if ballot.error or self.budget >= 1:
            return False
        level = np.interp(1 - self.budget, np.linspace(0, 1, len(self.doubts)), self.doubts)
        return self.budget <= 0 or doubt(ballot) <= float(level)


def budget_curve(
    cascade: Cascade, ensemble: Ensemble, cases: Sequence[Case], task: Task
) -> dict[float, float]:
    """F1 at each budget."""
    outcomes = []
    for case in cases:
        panels = ensemble.for_corpus(case.example.sentence.corpus)
        alone = next(panel for panel in panels if panel.voters == (cascade.gate,))
        outcomes.append([case.tally(verdict(panel, case, task), task) for panel in (panels[0], alone)])
    curve = {}
    for budget in (step / _STEPS for step in range(_STEPS + 1)):
        settles = cascade.model_copy(update={"budget": budget}).settles
        rows = zip(cases, outcomes, strict=True)
        curve[budget] = Tally.total(both[settles(case.ballots[cascade.gate])] for case, both in rows).f1
    return curve


def fit_cascade(gate: str, ensemble: Ensemble, cases: Sequence[Case], task: Task) -> Cascade:
    """The smallest budget that keeps most of what the other voters add."""
    doubts = np.quantile([doubt(case.ballots[gate]) for case in cases], np.linspace(0, 1, _STEPS + 1))
    cascade = Cascade(gate=gate, doubts=tuple(doubts.round(4).tolist()), budget=1)
    curve = budget_curve(cascade, ensemble, cases, task)
    enough = curve[0] + _KEPT_GAIN * (curve[1] - curve[0])
    return cascade.model_copy(update={"budget": min(b for b, f1 in curve.items() if f1 >= enough - 1e-12)})
