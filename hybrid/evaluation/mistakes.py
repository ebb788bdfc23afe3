"""Sorting a row's predictions into matches, near misses, misses and over-detections."""

from collections.abc import Sequence
from typing import NamedTuple

from hybrid.records import Opinion, Task
from hybrid.text.fold import UNIT, fold


class Sorted(NamedTuple):
    matches: list[tuple[Opinion, Opinion]]  # predicted, gold
    similar: list[tuple[Opinion, Opinion]]
    misses: list[Opinion]
    over_detections: list[Opinion]


def _share_a_unit(a: str | None, b: str | None) -> bool:
    return a == b or not set(UNIT.findall(fold(a or "").text)).isdisjoint(UNIT.findall(fold(b or "").text))


def _related(a: str | None, b: str | None) -> bool:
    parts = zip((a or "").upper().split("#"), (b or "").upper().split("#"), strict=False)
    return any(ours == theirs for ours, theirs in parts)


def similar(predicted: Opinion, gold: Opinion, task: Task) -> bool:
    """The terms overlap, and the categories share their entity or their attribute."""
    return (
        _share_a_unit(predicted.aspect, gold.aspect)
        and (task in ("1", "aesc") or _share_a_unit(predicted.opinion, gold.opinion))
        and (task != "3" or _related(predicted.category, gold.category))
    )


def sort_predictions(predicted: Sequence[Opinion], gold: Sequence[Opinion], task: Task) -> Sorted:
    """Each prediction and each gold opinion lands in exactly one list."""
    found = Sorted([], [], list(gold), list(predicted))
    for pairs, exact in ((found.matches, True), (found.similar, False)):
        for ours in list(found.over_detections):
            for theirs in found.misses:
                if ours.key(task) == theirs.key(task) if exact else similar(ours, theirs, task):
                    pairs.append((ours, theirs))
                    found.misses.remove(theirs)
                    found.over_detections.remove(ours)
                    break
    return found
