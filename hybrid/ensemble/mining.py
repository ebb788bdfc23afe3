"""Rules from the system's own errors, written by the LLM or counted, and kept only where they help."""

import random
from collections import defaultdict
from collections.abc import Sequence
from functools import partial

from pydantic import ValidationError

from hybrid.ballots import Example, Vote
from hybrid.ensemble.candidates import Case, Judged
from hybrid.ensemble.edits import Edit, Element, mending
from hybrid.ensemble.rules import Rule, corrected, described
from hybrid.evaluation.metrics import Tally
from hybrid.evaluation.mistakes import sort_predictions
from hybrid.evaluation.significance import bootstrap_p
from hybrid.labelled import lot
from hybrid.llm.answers import BadReply, compact, json_in, shown, text_of, tuple_schema
from hybrid.llm.model import Failure, Question
from hybrid.llm.prompts import Prompter
from hybrid.llm.templates import render
from hybrid.records import KEY_FIELDS, Opinion, Task

_SHOWN = 6  # right answers, and as many errors, in a prompt
_CHANCE = 0.05  # a rule stays if it fails to gain in at most this share of bootstrap draws
_SCHEMA = compact(
    tuple_schema([text_of(30), text_of(160), {"enum": ["replace", "delete"]}, text_of(120), text_of(80)])
)


def _line(example: Example, system: Sequence[Opinion], gold: Sequence[Opinion]) -> str:
    def listed(opinions: Sequence[Opinion]) -> str:
        votes = [Vote(opinion.aspect_span, opinion.opinion_span, opinion.category) for opinion in opinions]
        return " ".join(described(example.sentence, vote) for vote in votes) or "nothing"

    return f"{shown(example.sentence.text, example.sentence.lang)} | system: {listed(system)} | gold: {listed(gold)}"


def _rule(corpus: str, element: Element, reply: str) -> Rule:
    try:
        name, condition, action, reason, example = json_in(reply)
        fields = {
            "name": name,
            "condition": condition,
            "action": action,
            "reason": reason,
            "examples": [example],
        }
        return Rule.model_validate(fields | {"corpus": corpus, "element": element})
    except (TypeError, ValueError, ValidationError):
        raise BadReply("the reply is not a rule") from None


def mine(
    prompter: Prompter, examples: Sequence[Example], judged: Sequence[list[Judged]], task: Task, per_kind: int
) -> list[Rule]:
    """Candidate rules for one corpus, from predictions made with each row left out of the pool."""
    elements: list[Element] = ["aspect", "opinion", "category"] if task == "3" else ["aspect", "opinion"]
    task = task if task == "3" else "2"
    right: list[str] = []
    errors: dict[tuple[str, Element], list[str]] = defaultdict(list)
    for example, own in zip(examples, judged, strict=True):
        predicted = [one.vote.to_opinion(example.sentence) for one in own]
        found = sort_predictions(predicted, example.opinions, task)
        right += [_line(example, [ours], [gold]) for ours, gold in found.matches]
        errors["over-detection", "whole"] += [_line(example, [ours], []) for ours in found.over_detections]
        for element in elements:
            at = KEY_FIELDS[task].index(element)
            errors["miss", element] += [_line(example, predicted, [gold]) for gold in found.misses]
            errors["similar", element] += [
                _line(example, [ours], [gold])
                for ours, gold in found.similar
                if ours.key(task)[at] != gold.key(task)[at]
            ]
    rng = random.Random(0)

    def some(lines: list[str]) -> str:
        return "\n".join(rng.sample(lines, min(_SHOWN, len(lines))))

    questions = [
        Question(
            render("mine-rules", kind=kind, element=element),
            (),
            f"Right answers:\n{some(right)}\n\nErrors:\n{some(lines)}",
            600,
            _SCHEMA,
            partial(_rule, examples[0].sentence.corpus, element),
        )
        for (kind, element), lines in errors.items()
        for _ in range(per_kind if lines else 0)
    ]
    rules = [rule for rule in prompter.llm.ask(questions) if not isinstance(rule, Failure)]
    return [
        rule.model_copy(update={"name": f"{number}. {rule.name}"}) for number, rule in enumerate(rules, 1)
    ]


def count_edits(cases: Sequence[Case], judged: Sequence[list[Judged]], task: Task) -> list[Rule]:
    """Candidate rules for one corpus: the edits that would mend an error in each half of its rows."""
    halves: dict[tuple[Element, Edit], set[bool]] = defaultdict(set)
    for (example, _), own in zip(cases, judged, strict=True):
        predicted = [one.vote.to_opinion(example.sentence) for one in own]
        found = sort_predictions(predicted, example.opinions, task if task == "3" else "2")
        for ours, gold in [*found.similar, *((ours, None) for ours in found.over_detections)]:
            for mend in mending(example.sentence, ours, gold):
                halves[mend].add(lot(example.id) < 0.5)
    return [
        Rule(
            name=" ".join(filter(None, (edit.do, edit.text, edit.to))),
            corpus=cases[0].example.sentence.corpus,
            element=element,
            condition=f"the edit fits the {element}",
            action="delete" if edit.do == "delete" else "replace",
            reason="It mended errors in both halves of the held-out rows.",
            edit=edit,
        )
        for (element, edit), seen in halves.items()
        if len(seen) == 2
    ]


def prune(
    prompter: Prompter | None,
    rules: Sequence[Rule],
    cases: Sequence[Case],
    judged: Sequence[list[Judged]],
    task: Task,
) -> list[Rule]:
    """The rules whose gain on held-out rows holds under a bootstrap, each alone and then all together."""

    def tallies(applied: Sequence[Rule]) -> list[Tally]:
        outcomes = corrected(prompter, applied, [case.example.sentence for case in cases], judged)
        return [case.tally(kept, task) for case, (kept, _) in zip(cases, outcomes, strict=True)]

    before = tallies([])
    helpful = [rule for rule in rules if bootstrap_p(tallies([rule]), before) <= _CHANCE]
    return helpful if len(helpful) < 2 or bootstrap_p(tallies(helpful), before) <= _CHANCE else []
