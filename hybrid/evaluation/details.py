"""Figures beyond the official ones."""

from collections.abc import Sequence

import numpy as np

from hybrid.errors import InputError
from hybrid.evaluation.files import Comparison
from hybrid.evaluation.metrics import Compared, Tally, tally
from hybrid.evaluation.mistakes import sort_predictions
from hybrid.evaluation.significance import bootstrap_p, interval, t_test_p
from hybrid.records import Task

_BINS = 10


def _tallies(comparison: Comparison) -> list[Tally]:
    if comparison.task == "1":
        raise InputError("--details and --against are for the tasks that are scored by F1, not for task 1.")
    return [tally(predicted, gold, comparison.task) for predicted, gold in comparison.rows]


def similar_f1(rows: Sequence[Compared], task: Task) -> float:
    """F1 where terms need only share a word, and categories their entity or their attribute. VA is left aside."""
    found = [sort_predictions(predicted, gold, task) for predicted, gold in rows]
    near = sum(len(row.matches) + len(row.similar) for row in found)
    return 2 * near / (sum(len(predicted) + len(gold) for predicted, gold in rows) or 1)


def calibration_error(rows: Sequence[Compared], task: Task) -> float | None:
    """The mean gap between `Confidence` and the share that is right, over ten equal bins."""
    outcomes = [
        (opinion.confidence, opinion.key(task) in {wanted.key(task) for wanted in gold})
        for predicted, gold in rows
        for opinion in predicted
        if opinion.confidence is not None
    ]
    if not outcomes:
        return None
    confidence, right = np.array(outcomes, dtype=float).T
    gaps = np.bincount((confidence * _BINS).astype(int).clip(0, _BINS - 1), confidence - right)
    return float(np.abs(gaps).sum() / len(outcomes))


def details(comparison: Comparison) -> dict[str, float | None]:
    low, high = interval(_tallies(comparison))
    return {
        "F1_low": low,
        "F1_high": high,
        "SimilarF1": similar_f1(comparison.rows, comparison.task),
        "ECE": calibration_error(comparison.rows, comparison.task),
    }


def against(comparison: Comparison, other: Comparison) -> dict[str, float | None]:
    ours, theirs = _tallies(comparison), _tallies(other)
    if len(ours) != len(theirs):
        raise InputError("The two prediction files must hold the same rows.")
    return {
        "F1_other": Tally.total(theirs).f1,
        "p_bootstrap": bootstrap_p(ours, theirs),
        "p_t_test": t_test_p(ours, theirs),
    }
