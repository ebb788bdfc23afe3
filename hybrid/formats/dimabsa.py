"""The official files' names and label entries."""

import math
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from hybrid.records import LIST_NAMES, NULL, POLARITIES, Opinion, Polarity, Span, Task

_NAME = re.compile(r"(?:^|_)(eng|jpn|rus|tat|ukr|zho)_([a-z]+)_(train|dev|test)(?:_task([123])|_alltasks)")
_POLARITIES = {spelling: name for name in POLARITIES for spelling in (name, name[:3])}
_GIVERS = tuple(dict.fromkeys(("Aspect", *LIST_NAMES.values())))


class OfficialName(NamedTuple):
    lang: str
    domain: str
    split: str
    task: Task | None


def official_name(path: Path) -> OfficialName | None:
    """What a name such as `tat_restaurant_test_task3.jsonl` says."""
    match: Any = _NAME.search(path.name.lower())
    return OfficialName(*match.groups()) if match else None


def parse_va(value: object) -> tuple[float, float]:
    try:
        valence, arousal = (float(part) for part in str(value).split("#"))
    except ValueError:
        valence = arousal = math.nan
    if not math.isfinite(valence + arousal):
        raise ValueError(f"VA is {value!r}. Write it as valence#arousal, such as 6.25#5.50.")
    return valence, arousal


def parse_polarity(value: object) -> Polarity:
    if (polarity := _POLARITIES.get(str(value).strip().lower())) is None:
        raise ValueError(f"Polarity is {value!r}. Use positive, neutral or negative.")
    return polarity


def _span(value: Any) -> Span | None:
    return (int(value[0]), int(value[1])) if isinstance(value, list) and len(value) == 2 else None


def parse_opinion(entry: object) -> Opinion:
    """One entry of a record's list, as it is spelt there. Raises ValueError with the cause."""
    if not isinstance(entry, Mapping) or "Aspect" not in entry:
        raise ValueError(f"{entry!r} is not an opinion: it needs at least an Aspect.")
    aspect, opinion = (
        NULL if entry.get(name) is None else str(entry[name]) for name in ("Aspect", "Opinion")
    )
    valence, arousal = (None, None) if entry.get("VA") is None else parse_va(entry["VA"])
    return Opinion(
        aspect,
        opinion if "Opinion" in entry else None,
        str(entry["Category"]) if entry.get("Category") else None,
        valence,
        arousal,
        parse_polarity(entry["Polarity"]) if entry.get("Polarity") else None,
        entry.get("Confidence"),
        _span(entry.get("AspectSpan")),
        _span(entry.get("OpinionSpan")),
    )


def task_of(opinion: Opinion) -> Task:
    """The richest task that an opinion's fields can answer."""
    rated = opinion.valence is not None
    if opinion.opinion is None:
        return "1" if rated else "aesc"
    if rated:
        return "3" if opinion.category else "2"
    return "aste" if opinion.polarity else "aope"


def parse_labels(row: Mapping[str, Any]) -> tuple[Task, tuple[Opinion, ...]] | None:
    """A row's opinions and the task that they are labelled for, or None if it has no list of them."""
    tasks: tuple[Task, ...] = ("3", "2", "1", "aope", "aesc")
    for task in tasks:
        entries = row.get(LIST_NAMES[task])
        if entries is not None:
            if not isinstance(entries, list):
                raise ValueError(f"{LIST_NAMES[task]} must be a list of opinions.")
            opinions = tuple(map(parse_opinion, entries))
            return task_of(opinions[0]) if opinions else task, opinions
    return None


def parse_given(row: Mapping[str, Any]) -> tuple[str, ...] | None:
    """The aspects for task 1 to rate: the row's `Aspect`, or else those of its labels."""
    given = next((row[name] for name in _GIVERS if row.get(name) is not None), None)
    if given is None:
        return None
    if isinstance(given, str):
        return (given,) if given.strip() else ()
    if isinstance(given, list):
        aspects = [(item.get("Aspect") or NULL) if isinstance(item, dict) else item for item in given]
        if all(isinstance(aspect, str) for aspect in aspects):
            return tuple(aspects)
    raise ValueError(f'the aspects are {given!r:.60}. Write them as a list, such as ["soup", "waiter"].')
