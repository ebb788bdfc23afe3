"""Who decides a sentence: for each corpus, panels of voters, the best on held-out rows first.

The first panel is the ensemble. The later ones stand in when one of its voters fails.
"""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

from hybrid.ensemble.agreement import Agreement, fit_agreement
from hybrid.ensemble.calibration import Calibrated, fit_calibrated
from hybrid.ensemble.candidates import Case, Judged, level_of
from hybrid.evaluation.metrics import Tally
from hybrid.records import Task

Panel = Annotated[Agreement | Calibrated, Field(discriminator="kind")]
Method = Literal["learned", "weighted", "equal"]
_MOST_FAILURES = 0.1


class Ensemble(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    # A corpus with no held-out rows has `LANG_*` if its language has voters of its own, and else `*`.
    panels: dict[str, tuple[Panel, ...]] = {}
    raters: tuple[Agreement, ...] = ()  # the panels of task 1

    def for_corpus(self, corpus: str) -> tuple[Panel, ...]:
        return self.panels.get(corpus) or self.panels.get(f"{corpus.partition('_')[0]}_*") or self.panels["*"]

    def deciding(self) -> set[str]:
        """The voters that are asked while none fails."""
        return {voter for panels in self.panels.values() for voter in panels[0].voters}


def verdict(panel: Panel, case: Case, task: Task) -> list[Judged]:
    return panel.judge(case.example.sentence, [case.ballots[voter] for voter in panel.voters], level_of(task))


def f1(panel: Panel, cases: Sequence[Case], task: Task) -> float:
    return Tally.total(case.tally(verdict(panel, case, task), task) for case in cases).f1


def _ranked(
    method: Method, teams: list[tuple[str, ...]], cases: Sequence[Case], task: Task
) -> dict[str, list[Panel]]:
    """Each team's panel for each corpus of the cases. Of equals, the smaller team goes first: it costs less."""
    corpora: dict[str, list[Case]] = defaultdict(list, {"*": list(cases)})
    for case in cases:
        corpora[case.example.sentence.corpus].append(case)
    if method == "equal":
        return {corpus: [Agreement.equal(team) for team in teams] for corpus in corpora}
    if method == "weighted":
        fitted = {
            corpus: [fit_agreement(team, own, task) for team in teams] for corpus, own in corpora.items()
        }
        return {
            corpus: sorted(dict.fromkeys(panels), key=lambda p: -f1(p, corpora[corpus], task))
            for corpus, panels in fitted.items()
        }
    models = [fit_calibrated(team, cases, task) for team in teams]
    if cases:  # ranked on all corpora together, as one corpus's rows are too few to choose on
        models.sort(
            key=lambda model: (
                -Tally.total(
                    c.tally(verdict(model[c.example.sentence.corpus], c, task), task) for c in cases
                ).f1,
                len(model["*"].voters),
            )
        )
    return {corpus: [model[corpus] for model in models] for corpus in corpora}


def fit_panels(
    method: Method,
    cases: Sequence[Case],
    task: Task,
    wildcards: Mapping[str, tuple[str, ...]],
    local: Collection[str],
) -> dict[str, tuple[Panel, ...]]:
    """`wildcards` are the voters of `*` and of each `LANG_*`; `local` are those that need no language model."""
    groups: dict[tuple[str, ...], list[Case]] = defaultdict(list)
    for case in cases:
        groups[tuple(case.ballots)].append(case)
    for voters in wildcards.values():
        groups.setdefault(voters, [case for case in cases if case.ballots.keys() >= set(voters)])
    panels: dict[str, tuple[Panel, ...]] = {}
    for voters, own in groups.items():
        # In a panel, a voter that often fails would leave as many rows `partial`.
        failures = {voter: sum(bool(case.ballots[voter].error) for case in own) for voter in voters}
        reliable = tuple(v for v in voters if method == "equal" or failures[v] <= _MOST_FAILURES * len(own))
        teams = [
            reliable,
            tuple(voter for voter in voters if voter in local),
            *((voter,) for voter in voters),
        ]
        for corpus, ranked in _ranked(method, [t for t in dict.fromkeys(teams) if t], own, task).items():
            for name in [n for n in wildcards if wildcards[n] == voters] if corpus == "*" else [corpus]:
                panels.setdefault(name, tuple(ranked))
    return panels
