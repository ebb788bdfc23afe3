"""The scores against a gold file, and the errors by kind."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import zip_longest
from typing import Any

from hybrid.evaluation.files import Comparison
from hybrid.evaluation.metrics import Compared, oddities, scores
from hybrid.evaluation.mistakes import sort_predictions
from hybrid.formats.labelled import LabelledRow
from hybrid.records import KEY_FIELDS, Opinion, Record, Task
from hybrid.report.reviews import opinion_json
from hybrid.report.spans import placed

_EXAMPLES = 50
_FAR = 2

_KINDS = {
    "Right": "The same opinion as in the gold.",
    "VA far off": f"The same opinion, {_FAR} or more from the gold on the valence-arousal plane.",
    "Wrong category": "The same terms, in a category that shares the gold's entity or attribute.",
    "Wrong polarity": "The same terms, with another polarity.",
    "Other words": "The terms overlap the gold's, and start or end elsewhere.",
    "Missed": "In the gold, with nothing like it predicted.",
    "Not in the gold": "Predicted, with nothing like it in the gold.",
}


def _applies(kind: str, task: Task) -> bool:
    return {
        "VA far off": task in ("1", "2", "3"),
        "Wrong category": "category" in KEY_FIELDS[task],
        "Wrong polarity": "polarity" in KEY_FIELDS[task],
    }.get(kind, True)


def _distance(a: Opinion, b: Opinion) -> float:
    return math.dist((a.valence or 0, a.arousal or 0), (b.valence or 0, b.arousal or 0))


def _outcomes(row: Compared, task: Task) -> Iterator[tuple[str, Opinion | None, Opinion | None]]:
    found = sort_predictions(*row, task)
    for ours, theirs in found.matches:
        far = _applies("VA far off", task) and _distance(ours, theirs) >= _FAR
        yield "VA far off" if far else "Right", ours, theirs
    terms: Task = "aope" if "opinion" in KEY_FIELDS[task] else "1"
    for ours, theirs in found.similar:
        wrong = "Wrong category" if task == "3" else "Wrong polarity"
        yield wrong if ours.key(terms) == theirs.key(terms) else "Other words", ours, theirs
    yield from (("Missed", None, theirs) for theirs in found.misses)
    yield from (("Not in the gold", ours, None) for ours in found.over_detections)


def _example(row: LabelledRow, task: Task, ours: Opinion | None, theirs: Opinion | None) -> dict[str, Any]:
    example: dict[str, Any] = {"id": row.id, "text": row.text or "", "lang": row.lang}
    for side, opinion in (("predicted", ours), ("gold", theirs)):
        if opinion:
            alone = Record(row.id, example["text"], row.lang, row.domain, task, "ok", (opinion,))
            example[side] = opinion_json(placed(alone)[0])
    return example


def gold_json(comparison: Comparison, gold: Sequence[LabelledRow]) -> dict[str, Any]:
    task = comparison.task
    counts: Counter[str] = Counter()
    examples: dict[str, list[dict[str, Any]]] = {kind: [] for kind in _KINDS}
    for row, source in zip_longest(comparison.rows, gold):
        for kind, ours, theirs in _outcomes(row, task):
            counts[kind] += 1
            if source and len(examples[kind]) < _EXAMPLES:
                examples[kind].append(_example(source, task, ours, theirs))
    return {
        "task": task,
        "scores": scores(comparison.rows, task),
        "notes": comparison.notes + oddities(comparison.rows, task),
        "kinds": [
            {"name": kind, "meaning": meaning, "count": counts[kind], "examples": examples[kind]}
            for kind, meaning in _KINDS.items()
            if _applies(kind, task)
        ],
    }
