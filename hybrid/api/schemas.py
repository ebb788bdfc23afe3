"""The bodies of requests and responses."""

from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, StrictInt, create_model

from hybrid.records import LIST_NAMES, Polarity, Row, Status, Task

Name = Annotated[str, Field(max_length=200)]


class Review(BaseModel):
    """A text with its own settings, which go before the request's."""

    model_config = ConfigDict(extra="forbid")

    ID: Name | StrictInt | None = Field(default=None, description="By default its place, counted from 1")
    Text: str
    Lang: Name | None = None
    Domain: Name | None = None
    Aspect: tuple[str, ...] | None = Field(default=None, description="The aspects that task 1 rates")


def _as_review(text: Any) -> Any:
    if not isinstance(text, str | dict):
        raise ValueError("a text is a string, or an object with Text")
    return {"Text": text} if isinstance(text, str) else text


class Query(BaseModel):
    model_config = ConfigDict(
        extra="forbid", json_schema_extra={"examples": [{"texts": ["The soup was too salty."]}]}
    )

    # Errors are sought only up to the first bad text, or a body of zeros would cost a million of them.
    texts: list[Annotated[Review, BeforeValidator(_as_review, json_schema_input_type=str | Review)]] = Field(
        fail_fast=True
    )
    lang: Name | None = Field(default=None, description="By default it is detected")
    domain: Name | None = Field(default=None, description="By default it is detected")
    task: Annotated[Task, BeforeValidator(lambda task: str(task).lower())] | None = Field(
        default=None, description="By default the task that the system was trained for"
    )

    def rows(self) -> list[Row]:
        return [
            Row(
                str(number) if text.ID is None else text.ID,
                text.Text,
                text.Lang or self.lang,
                text.Domain or self.domain,
                text.Aspect,
            )
            for number, text in enumerate(self.texts, 1)
        ]


class Opinion(BaseModel):
    """It has the fields of its task. An implicit term is `NULL`, with a null span."""

    Aspect: str
    Category: str | None = None
    Opinion: str | None = None
    VA: str | None = Field(default=None, description="valence#arousal, each from 1 to 9")
    polarity: Polarity | None = Field(default=None, alias="Polarity")
    Confidence: float | None = None
    AspectSpan: tuple[int, int] | None = Field(description="Code-point offsets into Text")
    OpinionSpan: tuple[int, int] | None = None


class _Heading(BaseModel):
    ID: str | int
    Text: str
    Lang: str | None
    Domain: str | None
    status: Status = Field(alias="Status")
    Error: str | None = Field(default=None, description="Only where Status is partial or failed")


_LISTS: dict[str, Any] = dict.fromkeys(LIST_NAMES.values(), (list[Opinion] | None, None))
Record: Any = create_model("Record", __base__=_Heading, __doc__="It has the list of its task.", **_LISTS)


class Results(BaseModel):
    results: list[Record]


class About(BaseModel):
    languages: tuple[str, ...]
    domains: tuple[str, ...]
    tasks: tuple[Task, ...]
    default_task: Task
    research_only: bool = Field(description="Whether it was trained on data that is for research only")


class Problem(BaseModel):
    detail: str
