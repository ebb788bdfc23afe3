"""Setting a prediction file beside a gold file."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from hybrid.ensemble.bands import Bands
from hybrid.errors import InputError
from hybrid.evaluation.metrics import Compared
from hybrid.formats.labelled import LabelledRow, read_labelled
from hybrid.formats.source import FileOptions
from hybrid.records import KEY_FIELDS, TASKS, Opinion, Task


class Comparison(NamedTuple):
    task: Task
    rows: list[Compared]  # the gold's rows in order, then any that only the predictions have
    notes: list[str]


def _task(name: str | None, gold: Sequence[LabelledRow], predicted: Sequence[LabelledRow]) -> Task:
    """By default the gold's own task, unless the predictions answer a simpler one."""
    if name is None:
        theirs, ours = (next((row.task for row in rows if row.opinions), None) for rows in (gold, predicted))
        simpler = ours is not None and (
            theirs == "3" or (theirs in ("2", "aste") and ours in ("aste", "aope", "aesc"))
        )
        return (ours if simpler else theirs) or gold[0].task
    for task in TASKS:
        if task == name.lower():
            return task
    raise InputError(f"There is no task {name}. The tasks are {', '.join(TASKS)}.")


def _by_id(rows: Sequence[LabelledRow], task: Task, path: Path) -> dict[tuple[str, int], tuple[Opinion, ...]]:
    """Rows that share an ID are told apart by their order."""
    needed = [*KEY_FIELDS[task], *(["valence"] if task in ("1", "2", "3") else [])]
    seen: Counter[str] = Counter()
    keyed = {}
    for row in rows:
        opinions = tuple(
            replace(o, polarity=Bands().polarity(o.valence))
            if "polarity" in needed and not o.polarity and o.valence
            else o
            for o in row.opinions
        )
        if missing := [name for name in needed for opinion in opinions if getattr(opinion, name) is None]:
            field = "VA" if missing[0] == "valence" else missing[0].title()
            raise InputError(
                f"an opinion has no {field}, which task {task} needs. Choose another --task.", path, row.line
            )
        seen[row.id] += 1
        keyed[row.id, seen[row.id]] = opinions
    return keyed


def compare_files(
    predictions: Path,
    gold: Path,
    task: str | None = None,
    options: FileOptions | None = None,
    *,
    peers: bool = False,
) -> Comparison:
    """`peers` are two people's labels: both are read with the options, and only their shared rows count."""
    our_rows, gold_rows = read_labelled(predictions, options if peers else None), read_labelled(gold, options)
    if not gold_rows:
        raise InputError("there are no rows in this file.", gold)
    chosen = _task(task, gold_rows, our_rows)
    ours, theirs = _by_id(our_rows, chosen, predictions), _by_id(gold_rows, chosen, gold)
    if ours.keys().isdisjoint(theirs):
        raise InputError(
            f"no ID here is also in {gold}. Are these the predictions for that file?", predictions
        )
    if peers:
        return Comparison(chosen, [(ours[key], theirs[key]) for key in theirs if key in ours], [])
    if chosen == "1":
        if not any(theirs.values()):
            raise InputError("there are no rated aspects in this file.", gold)
        for key, wanted in theirs.items():
            rated = {opinion.key("1") for opinion in ours.get(key, ())}
            if unrated := [opinion.aspect for opinion in wanted if opinion.key("1") not in rated]:
                raise InputError(
                    f"row {key[0]} does not rate {unrated[0]!r}, and task 1 needs every aspect.", predictions
                )
    missing, extra = theirs.keys() - ours.keys(), ours.keys() - theirs.keys()
    notes = [f"{len(missing)} gold rows have no prediction, and count as missed."] if missing else []
    notes += (
        [f"{len(extra)} predicted rows are not in the gold, and count as wrong."]
        if extra and chosen != "1"
        else []
    )
    return Comparison(chosen, [(ours.get(key, ()), theirs.get(key, ())) for key in theirs | ours], notes)
