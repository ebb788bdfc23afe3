"""The scores: the official cF1 and task 1 figures, oddities included, and exact-match F1 for polarity."""

import math
import statistics
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from hybrid.records import KEY_FIELDS, Opinion, Task

Compared = tuple[Sequence[Opinion], Sequence[Opinion]]  # one row's predictions and its gold
_FARTHEST = math.sqrt(128)


class Tally(NamedTuple):
    """Sums that add up over rows. `credit` is `matched` less what VA errors cost."""

    credit: float = 0.0
    matched: int = 0
    predicted: int = 0
    gold: int = 0

    @classmethod
    def total(cls, tallies: Iterable["Tally"]) -> "Tally":
        return cls(*map(sum, zip(*tallies, strict=True)))

    @property
    def precision(self) -> float:
        return self.credit / (self.predicted or 1)

    @property
    def recall(self) -> float:
        return self.credit / (self.gold or 1)

    @property
    def f1(self) -> float:
        return 2 * self.credit / (self.predicted + self.gold or 1)


def _va(opinion: Opinion) -> tuple[float, float]:
    assert opinion.valence is not None and opinion.arousal is not None
    return opinion.valence, opinion.arousal


def _in_range(opinion: Opinion) -> bool:
    return all(1 <= value <= 9 for value in _va(opinion))


def _polarity_keys(opinions: Sequence[Opinion], task: Task, by_place: bool) -> set[tuple[object, ...]]:
    places = [f"{term}_span" for term in ("aspect", "opinion") if by_place and term in KEY_FIELDS[task]]
    return {(*opinion.key(task), *(getattr(opinion, place) for place in places)) for opinion in opinions}


def tally(predicted: Sequence[Opinion], gold: Sequence[Opinion], task: Task) -> Tally:
    """One row's sums, for any task but 1."""
    if task not in ("2", "3"):
        by_place = all(any(o.aspect_span or o.opinion_span for o in side) for side in (predicted, gold))
        ours, theirs = (_polarity_keys(side, task, by_place) for side in (predicted, gold))
        return Tally(len(ours & theirs), len(ours & theirs), len(ours), len(theirs))
    by_key: dict[tuple[str, ...], list[Opinion]] = {}
    for opinion in predicted:
        by_key.setdefault(opinion.key(task), []).append(opinion)
    credits = [
        max(0.0, 1 - math.dist(_va(found[0]), _va(wanted)) / _FARTHEST) * _in_range(found[0])
        for wanted in gold
        if len(found := by_key.get(wanted.key(task), [])) == 1
    ]
    return Tally(sum(credits), len(credits), len(predicted), len(gold))


def _correlation(x: Sequence[float], y: Sequence[float]) -> float | None:
    try:
        return statistics.correlation(x, y)
    except statistics.StatisticsError:  # one value, or all the same
        return None


def _rating_scores(rows: Sequence[Compared]) -> dict[str, float | None]:
    pairs = []
    for predicted, gold in rows:
        last = {opinion.key("1"): opinion for opinion in predicted}
        pairs += [(*_va(last[opinion.key("1")]), *_va(opinion)) for opinion in gold]
    valence, arousal, gold_valence, gold_arousal = zip(*pairs, strict=True)
    return {
        "RMSE_VA": math.dist(valence + arousal, gold_valence + gold_arousal) / math.sqrt(len(pairs)),
        "PCC_V": _correlation(valence, gold_valence),
        "PCC_A": _correlation(arousal, gold_arousal),
    }


def scores(rows: Sequence[Compared], task: Task) -> dict[str, float | None]:
    """The official names, the headline first. Task 1 needs a prediction for every gold aspect."""
    if task == "1":
        return _rating_scores(rows)
    total = Tally.total(tally(predicted, gold, task) for predicted, gold in rows)
    prefix = "c" if task in ("2", "3") else ""
    return {f"{prefix}F1": total.f1, f"{prefix}Precision": total.precision, f"{prefix}Recall": total.recall}


def oddities(rows: Sequence[Compared], task: Task) -> list[str]:
    """Where the official scorer's rules, which we follow, gave a result that one might not expect."""
    counts: Counter[str] = Counter()
    for predicted, gold in rows if task in ("1", "2", "3") else ():
        ours, theirs = Counter(o.key(task) for o in predicted), Counter(o.key(task) for o in gold)
        repeated = sum(count > 1 and key in theirs for key, count in ours.items())
        if task == "1":
            counts["repeated aspects were scored by their last prediction alone"] += repeated
            continue
        counts["gold tuples earned nothing, because several predictions match them"] += repeated
        counts[
            "repeated gold tuples were each credited to one prediction, which can push a score above 1"
        ] += sum(count for key, count in theirs.items() if count > 1 and ours[key] == 1)
        counts["matches earned nothing, because their VA is outside 1 to 9"] += sum(
            o.key(task) in theirs and not _in_range(o) for o in predicted
        )
    return [f"{count} {what}." for what, count in counts.items() if count]
