"""The labelling config for Label Studio, and the names that tasks and annotations share with it.

Label Studio keeps values on a region and none on a relation. So an opinion's values stand on its phrase,
and a relation joins the phrase to its aspect.
"""

from collections.abc import Iterable, Mapping, Sequence
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from hybrid.records import POLARITIES, Task

TEXT, TERM = "text", "term"
ASPECT, OPINION, ASPECT_ONLY, IMPLICIT = "Aspect", "Opinion", "Aspect only", "Implicit"

# The controls that each task needs filled in, with the type of their results.
_RATINGS = {"valence": "number", "arousal": "number"}
CONTROLS: Mapping[Task, Mapping[str, str]] = {
    "1": _RATINGS,
    "2": _RATINGS,
    "3": {"category": "choices", **_RATINGS},
    "aste": {"polarity": "choices"},
}

_LABELS = {
    OPINION: ("#e8790f", "The words that judge. Join them to their Aspect, unless it is implicit."),
    ASPECT: ("#1769b8", "What is judged."),
    ASPECT_ONLY: ("#009e73", "An aspect that is judged without an opinion phrase."),
    IMPLICIT: ("#a9b1bf", "An opinion that has neither an aspect nor a phrase. Mark its sentence."),
}


def _control(parent: Element, name: str, options: Iterable[str] | None) -> None:
    shared = {"name": name, "toName": TEXT, "perRegion": "true"}
    if options is None:
        SubElement(parent, "Header", value=f"{name.title()}, from 1 to 9", size="5")
        SubElement(parent, "Number", shared, min="1", max="9", step="0.01")
    else:
        SubElement(parent, "Header", value=name.title(), size="5")
        choices = SubElement(parent, "Choices", shared, choice="single", layout="select")
        for option in options:
            SubElement(choices, "Choice", value=option)


def labelling_config(task: Task, categories: Sequence[str]) -> str:
    names = [ASPECT_ONLY, IMPLICIT] if task == "1" else list(_LABELS)
    view = Element("View")
    labels = SubElement(view, "Labels", name=TERM, toName=TEXT)
    for name in names:
        colour, hint = _LABELS[name]
        SubElement(labels, "Label", value=name, background=colour, hint=hint)
    SubElement(view, "Text", name=TEXT, value=f"${TEXT}")
    valued = ",".join(name for name in names if name != ASPECT)
    values = SubElement(view, "View", visibleWhen="region-selected", whenTagName=TERM, whenLabelValue=valued)
    for name in CONTROLS[task]:
        _control(values, name, {"category": categories, "polarity": POLARITIES}.get(name))
    indent(view)
    return tostring(view, encoding="unicode") + "\n"
