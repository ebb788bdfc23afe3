"""How far people agree: in their labels, and in their ratings of predictions."""

import statistics
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import combinations
from pathlib import Path

import numpy as np

from hybrid.errors import InputError
from hybrid.evaluation.details import similar_f1
from hybrid.evaluation.files import compare_files
from hybrid.evaluation.metrics import Tally, tally
from hybrid.formats.rating_sheets import SCALE, read_sheet
from hybrid.formats.source import FileOptions


def ordinal_alpha(units: Iterable[Sequence[int]]) -> float | None:
    """Krippendorff's alpha. None unless some item was rated twice, and not all ratings are the same."""
    counts = np.array([[unit.count(value) for value in SCALE] for unit in units if len(unit) > 1])
    if not len(counts) or np.count_nonzero(totals := counts.sum(0)) < 2:
        return None
    rank = totals.cumsum() - totals / 2
    distance = np.subtract.outer(rank, rank) ** 2
    observed = (((counts @ distance) * counts).sum(1) / (counts.sum(1) - 1)).sum()
    return float(1 - observed * (totals.sum() - 1) / (totals @ distance @ totals))


def rating_figures(sheets: Sequence[Path], options: FileOptions) -> dict[str, float | None]:
    units = defaultdict(list)
    for sheet in sheets:
        for item, rating in read_sheet(sheet, options).items():
            units[item].append(rating)
    ratings = [rating for unit in units.values() for rating in unit]
    return {
        "Items": len(units),
        "Ratings": len(ratings),
        "Mean": statistics.fmean(ratings),
        "Share_4_or_5": statistics.fmean(rating >= 4 for rating in ratings),
        "Alpha": ordinal_alpha(units.values()),
    }


def label_agreement(
    files: Sequence[Path], task: str | None, options: FileOptions
) -> dict[str, dict[str, float]]:
    """For each two files, on the rows that both have, and then the mean. VA is left aside."""
    table = {}
    for one, other in combinations(files, 2):
        chosen, rows, _ = compare_files(one, other, task, options, peers=True)
        if chosen == "1":
            raise InputError("--agreement is for the tasks that are scored by F1, not for task 1.")
        total = Tally.total(tally(ours, theirs, chosen) for ours, theirs in rows)
        table[f"{one} and {other}"] = {
            "Rows": len(rows),
            "ExactF1": total._replace(credit=total.matched).f1,
            "SimilarF1": similar_f1(rows, chosen),
        }
    means = {
        name: statistics.fmean(pair[name] for pair in table.values()) for name in ("ExactF1", "SimilarF1")
    }
    return table | {"Mean": means}
