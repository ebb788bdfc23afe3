"""What the language model can note about the training rows without being trained: its errors, and a guide."""

from collections.abc import Sequence

from hybrid.ballots import Ballot, Example
from hybrid.llm.answers import BadReply, compact, json_in, text_of, tuple_schema
from hybrid.llm.briefing import key_of
from hybrid.llm.model import Failure, Question
from hybrid.llm.prompts import Prompter
from hybrid.llm.templates import render
from hybrid_serving.engine import EngineError

_GUIDELINES = 8


def mistakes(prompter: Prompter, examples: Sequence[Example], ballots: Sequence[Ballot]) -> dict[str, str]:
    """The answers whose terms or labels are not the gold's. A difference in VA alone is no mistake."""
    wrong = {}
    for example, ballot in zip(examples, ballots, strict=True):
        sentence, answers = example.sentence, prompter.format(example.sentence)
        given = [vote.to_opinion(sentence) for vote in ballot.votes]
        ours, gold = ({o.key(answers.task) for o in side} for side in (given, example.opinions))
        if not ballot.error and ours != gold:
            wrong[key_of(sentence)] = answers.write(sentence, given)
    return wrong


def _guidelines(reply: str) -> tuple[str, ...]:
    lines = json_in(reply)
    if not isinstance(lines, list) or not all(isinstance(line, str) for line in lines):
        raise BadReply("the reply is not a list of guidelines")
    return tuple(dict.fromkeys(" ".join(line.split()) for line in lines))


def guide(prompter: Prompter, examples: Sequence[Example]) -> tuple[str, ...]:
    """An annotation guide for one corpus, from as many of its rows as fit in the context."""
    sentence = examples[0].sentence
    answers = prompter.format(sentence)
    rows = [
        (place, prompter.line(e, answers)) for place, e in enumerate(examples) if answers.can_show(e.opinions)
    ]
    question = Question(
        render("write-guide", columns=answers.columns, domain=sentence.domain, count=_GUIDELINES),
        (),
        "Write the guide.",
        100 * _GUIDELINES,
        compact(tuple_schema([text_of(200)] * _GUIDELINES)),
        _guidelines,
        listed=rows,
    )
    [answer] = prompter.llm.ask([question])
    if isinstance(answer, Failure):
        raise EngineError(f"The language model wrote no cheat sheet for {sentence.corpus}: {answer.reason}.")
    return answer
