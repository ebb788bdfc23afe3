"""A logistic model over the voters' scores: calibrated confidence, cut where expected F1 is highest."""

import math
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
_RIDGE = 3.0  # pulls the weights towards a plain average of logits, and each corpus towards the rest
_PRIOR_TUPLES = 100  # a corpus's F1 is estimated as if it had this many more tuples at the pooled F1
_TASKS: dict[Level, Task] = {"pair": "2", "quadruplet": "3"}


class Scale(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    weights: tuple[float, ...]
    bias: float = 0.0
    cut: float = 0.3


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

    def judge(self, sentence: Sentence, ballots: Sequence[Ballot], level: Level) -> list[Judged]:
        scale = self.scales[level]
        trust = [max(weight, 0.01) for weight in scale.weights[: len(ballots)]]
        candidates = pooled(sentence, ballots, trust, level)
        logits = [scale.bias + sum(map(float.__mul__, scale.weights, row)) for row in _features(candidates)]
        judged: list[Judged] = []
        for logit, candidate in sorted(zip(logits, candidates, strict=True), key=lambda entry: -entry[0]):
            confidence = 1 / (1 + math.exp(-logit))
            if confidence >= scale.cut and not any(_rivals(candidate.vote, kept.vote) for kept in judged):
                judged.append(Judged(candidate.vote, confidence, confidence >= _CERTAIN))
        return judged


def _fit_scales(
    voters: Sequence[str], cases: Sequence[Case], level: Level, corpora: list[str]
) -> dict[str, Scale]:
    from scipy.optimize import minimize
    from scipy.special import expit

    rows, right = [], []
    for example, ballots in cases:
        candidates = pooled(example.sentence, [ballots[voter] for voter in voters], [1] * len(voters), level)
        gold = {opinion.key(_TASKS[level]) for opinion in example.opinions}
        corpus = [name in ("*", example.sentence.corpus) for name in corpora]
        rows += [features + corpus for features in _features(candidates)]
        right += [tuple(map(str.lower, key_of(example.sentence, c.vote, level))) in gold for c in candidates]
    prior = np.array([1 / len(voters)] * len(voters) + [0.0] * (3 + len(corpora)))
    x, y = np.array(rows, dtype=float).reshape(-1, len(prior)), np.array(right, dtype=float)

    def cost(weights: np.ndarray) -> tuple[float, np.ndarray]:
        z, away = x @ weights, weights - prior
        return np.logaddexp(0, z).sum() - y @ z + _RIDGE * away @ away, x.T @ (
            expit(z) - y
        ) + 2 * _RIDGE * away

    fitted = minimize(cost, prior, jac=True, method="L-BFGS-B").x.round(4).tolist()
    weights, biases = tuple(fitted[: -len(corpora)]), dict(zip(corpora, fitted[-len(corpora) :], strict=True))
    return {
        name: Scale(weights=weights, bias=biases["*"] + bias * (name != "*")) for name, bias in biases.items()
    }


def fit_calibrated(voters: Sequence[str], cases: Sequence[Case], task: Task) -> dict[str, Calibrated]:
    """One model for all the cases' corpora, each with its own bias and cut; `*` is for any other corpus."""
    corpora = ["*", *sorted({case.example.sentence.corpus for case in cases})]
    scales: dict[str, dict[Level, Scale]] = {corpus: {} for corpus in corpora}
    for level in get_args(Level) if task == "3" else ("pair",):
        fitted = _fit_scales(voters, cases, level, corpora)
        tallies: dict[str, list[Tally]] = {corpus: [] for corpus in corpora}
        for case in cases:
            sentence = case.example.sentence
            panel = Calibrated(voters=tuple(voters), scales={level: fitted[sentence.corpus]})
            judged = panel.judge(sentence, [case.ballots[voter] for voter in voters], level)
            for corpus in ("*", sentence.corpus):
                tallies[corpus].append(case.tally(judged, "aope" if task == "aste" else _TASKS[level]))
        # One more opinion raises expected F1 exactly when its probability is above half that F1.
        pooled_f1 = 0.6
        for corpus in corpora:
            total = Tally.total(tallies[corpus])
            f1 = (2 * total.matched + _PRIOR_TUPLES * pooled_f1) / (
                total.predicted + total.gold + _PRIOR_TUPLES
            )
            pooled_f1 = f1 if corpus == "*" else pooled_f1
            scales[corpus][level] = fitted[corpus].model_copy(update={"cut": round(f1 / 2, 4)})
    return {corpus: Calibrated(voters=tuple(voters), scales=own) for corpus, own in scales.items()}
