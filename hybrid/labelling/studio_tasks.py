"""Records as Label Studio tasks, with their opinions as pre-annotations."""

from collections.abc import Sequence
from typing import Any

from hybrid.labelled import is_located
from hybrid.labelling.choice import certainty
from hybrid.labelling.studio_form import ASPECT, ASPECT_ONLY, CONTROLS, IMPLICIT, OPINION, TERM, TEXT
from hybrid.records import Record, Span, Task
from hybrid.report.spans import placed
from hybrid.taxonomy import Taxonomy, built_in


def categories_of(records: Sequence[Record], taxonomy: Taxonomy | None) -> list[str]:
    """The choices to offer: every category of the rows' domains, and any others that the rows use."""
    domains = {record.domain for record in records}
    taxonomies = [own for name, own in built_in().items() if name in domains] + (
        [taxonomy] if taxonomy else []
    )
    used = {o.category.upper() for record in records for o in record.opinions if o.category}
    return sorted(used.union(*(own.names() for own in taxonomies)))


def _result(id: str, text: str, span: Span, control: str, kind: str, value: object) -> dict[str, Any]:
    """Results that share an ID are one region. Its offsets count code points, as ours do."""
    start, end = span
    answer = value if kind == "number" else [value]
    place = {"start": start, "end": end, "text": text[start:end]}
    return {"id": id, "from_name": control, "to_name": TEXT, "type": kind, "value": {**place, kind: answer}}


def to_studio(record: Record, task: Task) -> dict[str, Any]:
    text = record.text
    results: list[dict[str, Any]] = []
    aspects: dict[Span, str] = {}
    for number, opinion in enumerate(filter(is_located, placed(record)), 1):
        id, aspect, phrase = f"opinion{number}", opinion.aspect_span, opinion.opinion_span
        span, label = (
            phrase or aspect or (0, len(text)),
            OPINION if phrase else ASPECT_ONLY if aspect else IMPLICIT,
        )
        results.append(_result(id, text, span, TERM, "labels", label))
        for control, kind in CONTROLS[task].items():
            if (value := getattr(opinion, control)) is not None:
                results.append(_result(id, text, span, control, kind, value))
        if aspect and phrase:
            if aspect not in aspects:
                aspects[aspect] = f"aspect{number}"
                results.append(_result(aspects[aspect], text, aspect, TERM, "labels", ASPECT))
            results.append(
                {"type": "relation", "from_id": id, "to_id": aspects[aspect], "direction": "right"}
            )
    return {
        "data": {TEXT: text, "ID": record.id, "Lang": record.lang, "Domain": record.domain, "Task": task},
        "predictions": [{"model_version": "hybrid", "score": certainty(record) or 0.0, "result": results}],
    }
