"""Correction rules, as a user reads and edits them, and their application to uncertain opinions."""

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from hybrid.ballots import Sentence, Vote
from hybrid.ensemble.candidates import Judged
from hybrid.ensemble.edits import Edit, Element
from hybrid.llm.answers import TERM, BadReply, compact, json_in, shown, text_of, tuple_schema
from hybrid.llm.model import Failure, Question
from hybrid.llm.templates import render
from hybrid.text.align import Aligner

if TYPE_CHECKING:
    from hybrid.llm.prompts import Prompter


class Rule(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    name: str = Field(min_length=1)
    corpus: str | None = Field(default=None, description="Such as jpn_hotel; without it, the rule is for all")
    element: Element
    condition: str = Field(min_length=1)
    action: Literal["replace", "delete"]
    reason: str = ""
    examples: tuple[str, ...] = ()
    edit: Edit | None = Field(default=None, description="With this, the rule is applied without the LLM")

    @model_validator(mode="after")
    def _can_be_made(self) -> Self:
        if self.edit and not self.edit.suits(self.element):
            raise ValueError("`remap` is for the category, and other edits are for the aspect or the opinion")
        return self


class RuleFile(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    rules: tuple[Rule, ...] = ()


def described(sentence: Sentence, vote: Vote) -> str:
    terms = [shown(sentence.term(span), sentence.lang) for span in (vote.aspect, vote.opinion)]
    return compact([*terms, vote.category.lower()] if vote.category else terms)


def _ruling(
    sentence: Sentence, vote: Vote, rules: Sequence[Rule], categories: Sequence[str], reply: str
) -> Vote | None:
    """The vote as the reply leaves it. Only a rule that the reply names can change or delete it."""
    ruling = json_in(reply)
    if (
        not isinstance(ruling, list)
        or len(ruling) != 5 + bool(categories)
        or {type(c) for c in ruling} != {str}
    ):
        raise BadReply("the reply is not a ruling")
    _, name, action, aspect, opinion, *category = ruling
    rule = next((rule for rule in rules if rule.name == name), None)
    if rule is None:
        return vote
    if rule.action == "delete":
        return None if action == "delete" else vote
    if category and category[0].upper() in categories:
        vote = vote._replace(category=category[0].upper())
    pair = Aligner(sentence.text, sentence.lang).pair(aspect, opinion)
    return vote._replace(aspect=pair[0], opinion=pair[1]) if pair else vote


def _question(
    prompter: "Prompter", sentence: Sentence, vote: Vote, rules: Sequence[Rule]
) -> Question[Vote | None]:
    categories = prompter.format(sentence).categories
    cells = [
        text_of(160),
        {"enum": ["none", *dict.fromkeys(r.name for r in rules)]},
        {"enum": ["keep", "delete"]},
    ]
    cells += [TERM, TERM, *([{"enum": [name.lower() for name in categories]}] if categories else [])]
    text = f"{shown(sentence.text, sentence.lang)}\n{described(sentence, vote)}"
    return Question(
        render("apply-rules", rules=rules, categories=categories),
        (),
        text,
        200 + prompter.llm.chat.count(text),
        compact(tuple_schema(cells)),
        partial(_ruling, sentence, vote, rules, categories),
    )


def _edited(sentence: Sentence, one: Judged, rules: Sequence[Rule]) -> list[Judged]:
    vote: Vote | None = one.vote
    for rule in rules:
        if vote and rule.edit and not one.certain:
            vote = rule.edit.made(sentence, vote, rule.element)
    return [one._replace(vote=vote)] if vote else []


def corrected(
    prompter: "Prompter | None",
    rules: Sequence[Rule],
    sentences: Sequence[Sentence],
    judged: Sequence[list[Judged]],
) -> list[tuple[list[Judged], str | None]]:
    """Each sentence's opinions after the rules, edits first, and an error if one had to stay unchecked."""
    judged, questions = list(judged), {}
    for row, sentence in enumerate(sentences):
        own = [rule for rule in rules if rule.corpus in (None, sentence.corpus)]
        judged[row] = [edited for one in judged[row] for edited in _edited(sentence, one, own)]
        if prompter and (worded := [rule for rule in own if not rule.edit]):
            for at, one in enumerate(judged[row]):
                if not one.certain:
                    questions[row, at] = _question(prompter, sentence, one.vote, worded)
    rulings = dict(
        zip(questions, prompter.llm.ask(list(questions.values())) if prompter else (), strict=True)
    )
    outcomes = []
    for row, opinions in enumerate(judged):
        kept, error = [], None
        for at, one in enumerate(opinions):
            ruling = rulings.get((row, at), one.vote)
            if isinstance(ruling, Failure):
                kept.append(one)
                error = f"rules: {ruling.reason}"
            elif ruling is not None:
                kept.append(one._replace(vote=ruling))
        outcomes.append((kept, error))
    return outcomes
