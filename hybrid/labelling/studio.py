"""Reading the corrections in a Label Studio JSON export."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from hybrid.formats.dimabsa import parse_polarity
from hybrid.labelling.studio_form import ASPECT, ASPECT_ONLY, CONTROLS, IMPLICIT, OPINION, TERM, TEXT
from hybrid.records import LIST_NAMES, NULL, Opinion, Span, Task

_IMPLICIT = NULL, None


@dataclass
class _Region:
    term: str
    span: Span | None
    answers: dict[str, Any] = field(default_factory=dict)
    joined: list["_Region"] = field(default_factory=list)

    @property
    def label(self) -> Any:
        return self.answers.get(TERM)


def _region(text: str, value: Mapping[str, Any]) -> _Region:
    start, end = value["start"], value["end"]
    marked = text[start:end]
    shown = value.get("text", marked)
    # Label Studio spells a line break in `text` as a backslash and an n.
    if shown.replace("\\n", " ").split() != marked.replace("\\n", " ").split():
        return _Region(
            shown.strip(), None
        )  # offsets can slip after an emoji; the words are looked up instead
    if not (term := marked.strip()):
        raise ValueError(f"the region from {start} to {end} holds no words. Delete it.")
    start += marked.index(term)
    return _Region(term, (start, start + len(term)))


def _regions(text: str, results: list[dict[str, Any]]) -> list[_Region]:
    regions: dict[str, _Region] = {}
    for result in results:
        if result["type"] in ("labels", "choices", "number") and "start" in result["value"]:
            value = result["value"]
            region = regions.setdefault(result["id"], _region(text, value))
            answer = value.get(result["type"])
            region.answers[result["from_name"]] = (
                next(iter(answer), None) if isinstance(answer, list) else answer
            )
    for result in results:
        if result["type"] == "relation":
            if not {result["from_id"], result["to_id"]} <= regions.keys():
                raise ValueError("a relation ends on a region that is not there. Delete it.")
            a, b = regions[result["from_id"]], regions[result["to_id"]]
            if {a.label, b.label} != {ASPECT, OPINION}:
                raise ValueError(f"{a.term!r} is joined to {b.term!r}. Join an {OPINION} to an {ASPECT}.")
            a.joined.append(b)
            b.joined.append(a)
    return list(regions.values())


def _values(region: _Region, task: Task) -> dict[str, Any]:
    values = {control: region.answers.get(control) for control in CONTROLS[task]}
    for control, value in values.items():
        if value is None:
            raise ValueError(f"{region.term!r} has no {control}. Select it in Label Studio and give one.")
        if control == "polarity":
            values[control] = parse_polarity(value)
        elif CONTROLS[task][control] == "number" and not (isinstance(value, int | float) and 1 <= value <= 9):
            raise ValueError(f"the {control} of {region.term!r} is {value!r}. Give a number from 1 to 9.")
    return values


def _opinions(regions: list[_Region], task: Task) -> Iterator[Opinion]:
    # Alone, an Aspect is what a deleted opinion left behind, and an Opinion has an implicit aspect.
    # Together they are most likely a relation that was forgotten.
    alone = {region.label: region.term for region in regions if not region.joined}
    if ASPECT in alone and OPINION in alone:
        raise ValueError(
            f"neither {alone[ASPECT]!r} nor {alone[OPINION]!r} has a relation. "
            f"Join them, or delete the {ASPECT}."
        )
    for region in regions:
        if region.label == ASPECT:
            continue
        if region.label not in (OPINION, ASPECT_ONLY, IMPLICIT):
            raise ValueError(
                f"{region.term!r} has the label {region.label!r}, which our config does not have."
            )
        own = region.term, region.span
        phrase, phrase_span = (None, None) if task == "1" else own if region.label == OPINION else _IMPLICIT
        aspects = [own] if region.label == ASPECT_ONLY else [(a.term, a.span) for a in region.joined]
        for aspect, span in dict.fromkeys(aspects or [_IMPLICIT]):
            yield Opinion(aspect, phrase, aspect_span=span, opinion_span=phrase_span, **_values(region, task))


def _row(row: Mapping[str, Any]) -> dict[str, Any] | None:
    submitted = [annotation for annotation in row["annotations"] if not annotation.get("was_cancelled")]
    if not submitted:
        return None
    chosen = max(reversed(submitted), key=lambda a: (bool(a.get("ground_truth")), a.get("updated_at") or ""))
    data = row["data"]
    text, task = data[TEXT], data["Task"]
    if task not in CONTROLS or not isinstance(text, str):
        raise ValueError(f"its data needs a text, and a Task among {', '.join(CONTROLS)}.")
    opinions = _opinions(_regions(text, chosen["result"]), task)
    return {
        "ID": data["ID"],
        "Text": text,
        "Lang": data.get("Lang"),
        "Domain": data.get("Domain"),
        LIST_NAMES[task]: [opinion.to_json() for opinion in opinions],
    }


def from_studio(row: dict[str, Any]) -> dict[str, Any] | None:
    """One task as a labelled row, or None if nobody has submitted it. Raises ValueError with the cause.

    Of several annotations, the one marked as ground truth counts, else the latest.
    """
    number = row.get("id", row.get("ID"))  # the file's reader respells the key
    name = "This Label Studio task" if number is None else f"Label Studio task {number}"
    try:
        return _row(row)
    except ValueError as error:
        raise ValueError(f"{name}: {error}") from None
    except (KeyError, TypeError, AttributeError) as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else f"a part has the wrong type ({error})"
        raise ValueError(f"{name}: {cause}. Export as JSON the tasks that `hybrid export` made.") from None
