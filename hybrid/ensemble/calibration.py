"""A logistic model over the voters' scores: calibrated confidence, cut where expected F1 is highest."""

import math
import operator
from collections import defaultdict
from collections.abc import Sequence
from typing import Literal, get_args

import numpy as np
from pydantic import BaseModel, ConfigDict

from hybrid.ballots import Ballot, Sentence, Vote
from hybrid.ensemble.candidates import Candidate, Case, Judged, Level, key_of, pooled
from hybrid.evaluation.metrics import Tally
from hybrid.records import Task
from hybrid.text.align import overlap

_CERTAIN = 0.8
_SURE_PAIR = 0.7
_RIDGE = 3.0  # pulls the weights towards a plain average of logits, and each corpus towards the rest
_PRIOR_TUPLES = 100  # a corpus's F1 is estimated as if it had this many more tuples at the pooled F1
_TASKS: dict[Level, Task] = {"pair": "2", "quadruplet": "3"}


class Scale(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    weights: tuple[float, ...]
    bias: float = 0.0
    cut: float = 0.3

    def trust(self, voters: int) -> list[float]:
        return [max(weight, 0.01) for weight in self.weights[:voters]]

    def confidences(self, candidates: Sequence[Candidate]) -> list[float]:
        logits = (self.bias + sum(map(operator.mul, self.weights, row)) for row in _features(candidates))
        return [1 / (1 + math.exp(-logit)) for logit in logits]


def _logit(score: float) -> float:
    score = min(max(score, 0.01), 0.995)
    return math.log(score / (1 - score))


def _rivals(a: Vote, b: Vote) -> bool:
    return overlap(a.aspect, b.aspect) and overlap(a.opinion, b.opinion)


def _features(candidates: Sequence[Candidate]) -> list[list[float]]:
    """Each voter's logit; the pair's; whether a near-identical candidate leads; whether a term is implicit."""
    support = [sum(candidate.scores) for candidate in candidates]
    return [
        [
            *map(_logit, scores),
            _logit(sum(pair_scores) / len(scores)),
            any(
                theirs > own and _rivals(vote, other.vote)
                for other, theirs in zip(candidates, support, strict=True)
            ),
            vote.aspect is None or vote.opinion is None,
        ]
        for (vote, scores, pair_scores), own in zip(candidates, support, strict=True)
    ]


class Calibrated(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    kind: Literal["calibrated"] = "calibrated"
    voters: tuple[str, ...]
    scales: dict[Level, Scale]
    sure_pair: float | None = None  # two terms this likely are kept, however doubtful their category

    def judge(self, sentence: Sentence, ballots: Sequence[Ballot], level: Level) -> list[Judged]:
        scale = self.scales[level]
        candidates = pooled(sentence, ballots, scale.trust(len(ballots)), level)
        confidences = scale.confidences(candidates)
        passes = [confidence >= scale.cut for confidence in confidences]
        if level == "quadruplet" and self.sure_pair is not None and not all(passes):
            pairs = self.scales["pair"].confidences([c._replace(scores=c.pair_scores) for c in candidates])
            passes = [passed or pair >= self.sure_pair for passed, pair in zip(passes, pairs, strict=True)]
        judged: list[Judged] = []
        for index in sorted(range(len(candidates)), key=lambda index: -confidences[index]):
            vote, confidence = candidates[index].vote, confidences[index]
            if passes[index] and not any(_rivals(vote, kept.vote) for kept in judged):
                judged.append(Judged(vote, confidence, confidence >= _CERTAIN))
        return judged

    def beliefs(self, sentence: Sentence, ballots: Sequence[Ballot]) -> list[tuple[Vote, float]]:
        """Every proposed opinion, uncut. A pair's probability is shared out among its categories."""
        scale = self.scales["pair"]
        trust = scale.trust(len(ballots))
        pairs = pooled(sentence, ballots, trust, "pair")
        shares: dict[tuple[str, ...], dict[str | None, float]] = defaultdict(dict)
        for vote, scores, _ in pooled(sentence, ballots, trust, "quadruplet"):
            shares[key_of(sentence, vote, "pair")][vote.category] = sum(map(operator.mul, trust, scores))
        return [
            (pair.vote._replace(category=category), confidence * share / sum(own.values()))
            for pair, confidence in zip(pairs, scale.confidences(pairs), strict=True)
            for own in [shares[key_of(sentence, pair.vote, "pair")]]
            for category, share in own.items()
        ]


def _group(case: Case) -> str:
    """Rows labelled in another style teach the weights, but not their corpus's bias or cut."""
    sentence = case.example.sentence
    return f"{sentence.corpus}/{sentence.style}" if sentence.style else sentence.corpus


def _regress(
    voters: Sequence[str], cases: Sequence[Case], level: Level, groups: list[str]
) -> dict[str, Scale]:
    from scipy.optimize import minimize
    from scipy.special import expit

    rows, right = [], []
    for case in cases:
        sentence, gold = case.example.sentence, {o.key(_TASKS[level]) for o in case.example.opinions}
        candidates = pooled(sentence, [case.ballots[voter] for voter in voters], [1] * len(voters), level)
        rows += [row + [name in ("*", _group(case)) for name in groups] for row in _features(candidates)]
        right += [tuple(map(str.lower, key_of(sentence, c.vote, level))) in gold for c in candidates]
    prior = np.array([1 / len(voters)] * len(voters) + [0.0] * (3 + len(groups)))
    x, y = np.array(rows, dtype=float).reshape(-1, len(prior)), np.array(right, dtype=float)

    def cost(weights: np.ndarray) -> tuple[float, np.ndarray]:
        z, away = x @ weights, weights - prior
        value = np.logaddexp(0, z).sum() - y @ z + _RIDGE * away @ away
        return value, x.T @ (expit(z) - y) + 2 * _RIDGE * away

    fitted = minimize(cost, prior, jac=True, method="L-BFGS-B").x.round(4).tolist()
    weights, biases = tuple(fitted[: -len(groups)]), dict(zip(groups, fitted[-len(groups) :], strict=True))
    return {
        name: Scale(weights=weights, bias=biases["*"] + bias * (name != "*")) for name, bias in biases.items()
    }


def _fit_scales(voters: Sequence[str], cases: Sequence[Case], level: Level, task: Task) -> dict[str, Scale]:
    """One more opinion raises expected F1 exactly when its probability is above half that F1: so it is cut."""
    groups = ["*", *sorted({name for case in cases for name in (_group(case), case.example.sentence.corpus)})]
    scales = _regress(voters, cases, level, groups)
    panels = {name: Calibrated(voters=tuple(voters), scales={level: scale}) for name, scale in scales.items()}
    tallies: dict[str, list[Tally]] = {name: [] for name in groups}
    for case in cases:
        judged = panels[_group(case)].judge(case.example.sentence, [case.ballots[v] for v in voters], level)
        for name in ("*", _group(case)):
            tallies[name].append(case.tally(judged, task))

    def f1(name: str, prior: float) -> float:
        total = Tally.total(tallies[name])
        return (2 * total.matched + _PRIOR_TUPLES * prior) / (total.predicted + total.gold + _PRIOR_TUPLES)

    return {
        name: scales[name].model_copy(update={"cut": round(f1(name, f1("*", 0.6)) / 2, 4)}) for name in groups
    }


def fit_calibrated(voters: Sequence[str], cases: Sequence[Case], task: Task) -> dict[str, Calibrated]:
    """One model for all the cases' corpora, each with its own bias and cut; `*` is for any other corpus."""
    levels: tuple[Level, ...] = get_args(Level) if task == "3" else ("pair",)
    fitted = {
        level: _fit_scales(voters, cases, level, _TASKS[level] if task == "3" else task) for level in levels
    }
    return {
        corpus: Calibrated(
            voters=tuple(voters),
            scales={level: scales[corpus] for level, scales in fitted.items()},
            # In a corpus that it was not fitted on, doubt about categories is the rule, and no reason for silence.
            sure_pair=fitted["pair"]["*"].cut if corpus == "*" else _SURE_PAIR,
        )
        for corpus in {"*": None} | dict.fromkeys(case.example.sentence.corpus for case in cases)
    }
