"""The values that enter and leave the pipeline: rows in, records out."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, get_args

Span = tuple[int, int]
Task = Literal["1", "2", "3", "aste", "aope", "aesc"]
Status = Literal["ok", "empty", "partial", "failed"]
Polarity = Literal["negative", "neutral", "positive"]

TASKS: tuple[Task, ...] = get_args(Task)
POLARITIES: tuple[Polarity, ...] = get_args(Polarity)
NULL = "NULL"
MAX_CHARACTERS = 100_000  # in a row's text
MAX_ASPECTS = 200  # given with a row

LIST_NAMES: Mapping[Task, str] = {
    "1": "Aspect_VA",
    "2": "Triplet",
    "3": "Quadruplet",
    "aste": "Triplet",
    "aope": "Pair",
    "aesc": "Aspect_Polarity",
}

# The fields that identify an opinion in each task.
KEY_FIELDS: Mapping[Task, tuple[str, ...]] = {
    "1": ("aspect",),
    "2": ("aspect", "opinion"),
    "3": ("aspect", "opinion", "category"),
    "aste": ("aspect", "opinion", "polarity"),
    "aope": ("aspect", "opinion"),
    "aesc": ("aspect", "polarity"),
}


@dataclass(frozen=True, slots=True)
class Opinion:
    """One opinion. A field is None where its task has no such thing; an implicit term is `NULL`."""

    aspect: str
    opinion: str | None = None
    category: str | None = None
    valence: float | None = None
    arousal: float | None = None
    polarity: Polarity | None = None
    confidence: float | None = None
    aspect_span: Span | None = None
    opinion_span: Span | None = None

    def key(self, task: Task) -> tuple[str, ...]:
        return tuple((getattr(self, name) or "").lower() for name in KEY_FIELDS[task])

    def to_json(self) -> dict[str, Any]:
        named = {
            "Aspect": self.aspect,
            "Category": self.category,
            "Opinion": self.opinion,
            "VA": None if self.valence is None else f"{self.valence:.2f}#{self.arousal:.2f}",
            "Polarity": self.polarity,
            "Confidence": None if self.confidence is None else round(self.confidence, 2),
        }
        entry: dict[str, Any] = {name: value for name, value in named.items() if value is not None}
        entry["AspectSpan"] = self.aspect_span and list(self.aspect_span)
        if self.opinion is not None:
            entry["OpinionSpan"] = self.opinion_span and list(self.opinion_span)
        return entry


@dataclass(frozen=True, slots=True)
class Row:
    """One review to read. `lang` and `domain` are detected where they are None."""

    id: str | int
    text: str
    lang: str | None = None
    domain: str | None = None
    aspects: tuple[str, ...] | None = None  # the given aspects of task 1
    presplit: bool = False  # a benchmark row, which is never split into sentences
    columns: Mapping[str, Any] = field(default_factory=dict)  # the input's other columns
    error: str | None = None  # why the row could not be read; it gets a `failed` record


@dataclass(frozen=True, slots=True)
class Record:
    """The answer for one row."""

    id: str | int
    text: str
    lang: str | None
    domain: str | None
    task: Task
    status: Status
    opinions: tuple[Opinion, ...] = ()
    error: str | None = None
    columns: Mapping[str, Any] = field(default_factory=dict)

    def to_json(self) -> dict[str, Any]:
        record: dict[str, Any] = {
            "ID": self.id,
            "Text": self.text,
            "Lang": self.lang,
            "Domain": self.domain,
            "Status": self.status,
            LIST_NAMES[self.task]: [opinion.to_json() for opinion in self.opinions],
        }
        if self.error is not None:
            record["Error"] = self.error
        for name, value in self.columns.items():
            # A user's column never replaces one of ours, nor passes for our `Error`.
            while name in record or name == "Error":
                name = f"input_{name}"
            record[name] = value
        return record
