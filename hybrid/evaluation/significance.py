"""How much a score, or the gap between two, owes to which rows happened to be drawn."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from hybrid.evaluation.metrics import Tally

DRAWS = 1000


def bootstrap_f1(tallies: Sequence[Tally]) -> NDArray[np.float64]:
    """F1 on resampled rows. The draws depend only on the number of rows, so two results are paired."""
    sums = np.array([(2 * row.credit, row.predicted + row.gold) for row in tallies], dtype=float)
    rng = np.random.default_rng(0)
    drawn = np.array([sums[rng.integers(len(sums), size=len(sums))].sum(0) for _ in range(DRAWS)])
    return np.asarray(drawn[:, 0] / np.maximum(drawn[:, 1], 1))


def interval(tallies: Sequence[Tally]) -> tuple[float, float]:
    low, high = np.quantile(bootstrap_f1(tallies), [0.025, 0.975])
    return float(low), float(high)


def bootstrap_p(ours: Sequence[Tally], theirs: Sequence[Tally]) -> float:
    """The share of draws in which `ours` is not ahead."""
    return float(np.mean(bootstrap_f1(ours) <= bootstrap_f1(theirs) + 1e-12))


def t_test_p(ours: Sequence[Tally], theirs: Sequence[Tally]) -> float | None:
    """Two-sided and paired, on each row's own F1. None where the rows' differences do not vary."""
    from scipy.stats import ttest_1samp

    gaps = [a.f1 - b.f1 for a, b in zip(ours, theirs, strict=True)]
    return float(ttest_1samp(gaps, 0).pvalue) if len(set(gaps)) > 1 else None
