"""The answer format, once: for demonstrations, training targets, the schema and the parser.

An answer is a compact JSON array with one array per opinion: [["soup","too salty","food#quality",3.1,6.2]].
"""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from hybrid.ballots import Sentence, Vote
from hybrid.records import NULL, POLARITIES, Opinion, Task
from hybrid.text.align import Aligner
from hybrid.text.fold import fold

COLUMNS: dict[Task, tuple[str, ...]] = {
    "1": ("aspect", "valence", "arousal"),
    "2": ("aspect", "opinion", "valence", "arousal"),
    "3": ("aspect", "opinion", "category", "valence", "arousal"),
    "aste": ("aspect", "opinion", "polarity"),
}


def text_of(length: int) -> dict[str, Any]:
    return {"type": "string", "minLength": 1, "maxLength": length}


def tuple_schema(cells: Sequence[dict[str, Any]]) -> dict[str, Any]:
    return {"type": "array", "prefixItems": cells, "minItems": len(cells), "maxItems": len(cells)}


TERM = text_of(60)
# An enum, because outlines ignores a number's minimum and maximum and lets its digits run on.
_SCALE = {"enum": [tenths / 10 for tenths in range(10, 91)]}


class BadReply(ValueError):
    """The reply is not an answer. Its message never quotes the reply, which may hold review text."""


def compact(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def json_in(reply: str) -> Any:
    """The JSON of a reply, without any thinking block or code fence around it."""
    body = reply.strip()
    if body.startswith("<think>"):
        body = body.partition("</think>")[2].strip()
    try:
        return json.loads(body.removeprefix("```json").strip("`"))
    except ValueError:
        raise BadReply("the reply is not JSON") from None


def shown(term: str, lang: str) -> str:
    """Text as the model sees it: folded, and on one line."""
    return term if term == NULL else " ".join(fold(term, lang).text.split())


@dataclass(frozen=True)
class AnswerFormat:
    task: Task
    categories: tuple[str, ...] = ()

    @property
    def columns(self) -> tuple[str, ...]:
        return COLUMNS[self.task]

    @cached_property
    def _cells(self) -> dict[str, dict[str, Any]]:
        return {
            "aspect": TERM,
            "opinion": TERM,
            "category": {"enum": [category.lower() for category in self.categories]},
            "valence": _SCALE,
            "arousal": _SCALE,
            "polarity": {"enum": list(POLARITIES)},
        }

    @cached_property
    def _spelling(self) -> dict[str, str]:
        return {category.lower(): category for category in self.categories}

    @cached_property
    def schema(self) -> str:
        """The list itself is bounded by the token limit: `maxItems` would multiply the automaton's states."""
        entry = tuple_schema([self._cells[column] for column in self.columns])
        return compact({"type": "array", "items": entry})

    def can_show(self, opinions: Sequence[Opinion]) -> bool:
        """Whether these labels make an answer that the schema allows."""
        return all(
            all(getattr(opinion, column) is not None for column in self.columns)
            and (self.task != "3" or opinion.category in self.categories)
            for opinion in opinions
        )

    def write(self, sentence: Sentence, opinions: Sequence[Opinion], *, rated: bool = True) -> str:
        columns = [c for c in self.columns if rated or self.task == "1" or c not in ("valence", "arousal")]

        def cell(opinion: Opinion, column: str) -> str | float:
            value = getattr(opinion, column)
            if column in ("valence", "arousal"):
                return round(min(9.0, max(1.0, float(value))), 1)
            if column in ("aspect", "opinion"):
                return shown(sentence.term(getattr(opinion, f"{column}_span")), sentence.lang)[
                    : TERM["maxLength"]
                ]
            return str(value).lower()

        if self.task != "1":  # reading order is the easiest to learn
            opinions = sorted(opinions, key=lambda o: (o.aspect_span or (-1, -1), o.opinion_span or (-1, -1)))
        return compact([[cell(opinion, column) for column in columns] for opinion in opinions])

    def read(self, sentence: Sentence, reply: str) -> tuple[Vote, ...]:
        """The reply's votes. A term that is not in the sentence is repaired, or its opinion dropped."""
        entries = json_in(reply)
        if not isinstance(entries, list):
            raise BadReply("the reply is not a list")
        checked = [self._checked(entry) for entry in entries]
        aligner = Aligner(sentence.text, sentence.lang)
        if sentence.aspects is not None:
            if len(checked) < len(sentence.aspects):
                raise BadReply("the reply does not rate every given aspect")
            return tuple(
                Vote(span, None, None, entry["valence"], entry["arousal"])
                for span, entry in zip(aligner.mentions(sentence.aspects), checked, strict=False)
            )
        votes = []
        for entry in checked:
            if pair := aligner.pair(entry.pop("aspect"), entry.pop("opinion")):
                votes.append(Vote(*pair, **entry))
        if checked and not votes:
            raise BadReply("none of the reply's terms is in the text")
        return tuple(votes)

    def _checked(self, entry: object) -> dict[str, Any]:
        if not isinstance(entry, list) or len(entry) != len(self.columns):
            raise BadReply(f"an entry of the reply is not [{', '.join(self.columns)}]")
        cells = dict(zip(self.columns, entry, strict=True))
        for column, value in cells.items():
            if column in ("valence", "arousal"):
                valid = type(value) in (int, float) and 1 <= value <= 9
            else:
                valid = isinstance(value, str) and value in self._cells[column].get("enum", [value])
            if not valid:
                raise BadReply(f"the reply has an invalid {column}")
        if "category" in cells:
            cells["category"] = self._spelling[cells["category"]]
        return cells
