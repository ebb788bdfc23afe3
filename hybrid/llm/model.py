"""The one language model that a system's prompted voters, extractors and rules share."""

import threading
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from hybrid.llm.answers import BadReply
from hybrid_serving.engine import Completion, Engine, Request
from hybrid_serving.settings import EngineSettings

if TYPE_CHECKING:
    from hybrid_serving.chat import ChatFormat

Answer = TypeVar("Answer")
Message = tuple[str, str]


@dataclass(frozen=True)
class Question(Generic[Answer]):
    """`shots` are (user, assistant) pairs, nearest first. `parse` raises BadReply.

    `listed` are lines to follow the instructions, the next nearest first, each after its place in the list.
    """

    instructions: str
    shots: Sequence[tuple[str, str]]
    text: str
    max_tokens: int
    schema: str
    parse: Callable[[str], Answer]
    adapter: str | None = None
    listed: Sequence[tuple[Any, str]] = ()


@dataclass(frozen=True)
class Failure:
    reason: str


def fitted_prompt(chat: "ChatFormat", question: Question[Answer], room: int) -> tuple[int, ...] | None:
    """The prompt with as many of the nearest shots as fit in `room` tokens, or None if not even none do."""

    def prompt(shots: int) -> tuple[int, ...]:
        lines = (line for _, line in sorted(question.listed[: max(0, shots - len(question.shots))]))
        messages = [("system", "\n".join([question.instructions, *lines]))]
        for text, answer in reversed(question.shots[:shots]):  # the nearest stands next to the question
            messages += [("user", text), ("assistant", answer)]
        return chat.prompt([*messages, ("user", question.text)])

    best, low, high = None, 0, len(question.shots) + len(question.listed)
    shots = high
    while low <= high:
        tokens = prompt(shots)
        if len(tokens) <= room:
            best, low = tokens, shots + 1
        else:
            high = shots - 1
        shots = (low + high) // 2
    return best


class LanguageModel:
    """Opens its engine on first use, so that a system whose ensemble needs no LLM never loads one."""

    def __init__(self, settings: EngineSettings, *, retries: int, long_lived: bool = False) -> None:
        self.settings, self._retries, self._long_lived = settings, retries, long_lived
        self.adapters: dict[str, Path] = {}
        self.usage: Counter[str] = Counter(prompt=0, cached=0, generated=0)
        self.engine: Engine | None = None
        self._opening = threading.Lock()

    @cached_property
    def chat(self) -> "ChatFormat":
        from hybrid_serving.chat import ChatFormat

        return ChatFormat(self.settings.model, self.settings.revision)

    def start(self) -> Engine:
        from hybrid_serving.select import open_engine

        with self._opening:
            if self.engine is None:
                self.engine = open_engine(self.settings, self.adapters, long_lived=self._long_lived)
            return self.engine

    def close(self) -> None:
        if self.engine is not None:
            self.engine.close()
            self.engine = None

    def ask(self, questions: Sequence[Question[Answer]]) -> list[Answer | Failure]:
        """Answers in order. A cut or invalid reply is asked again, with more room and some chance."""
        if not questions:
            return []
        engine = self.start()
        too_long = Failure(f"the text does not fit the model's context of {engine.context} tokens")
        answers: list[Answer | Failure] = [too_long] * len(questions)
        open_questions = dict(enumerate(questions))
        for attempt in range(1 + self._retries):
            requests = {}
            for index, question in open_questions.items():
                limit = min(question.max_tokens, engine.context // 2)
                if prompt := fitted_prompt(self.chat, question, engine.context - limit):
                    temperature = 0.5 if attempt else 0.0
                    requests[index] = Request(
                        prompt, limit, question.schema, question.adapter, temperature, attempt
                    )
            asked, open_questions = open_questions, {}
            # In this order, prompts that start alike follow each other while that start is still cached.
            order = sorted(
                requests, key=lambda index: (requests[index].adapter or "", requests[index].prompt)
            )
            for index, completion in zip(order, engine.generate([requests[i] for i in order]), strict=True):
                answers[index] = self._parsed(asked[index], completion)
                if isinstance(answers[index], Failure):
                    growth = 2 if completion.finish == "length" else 1
                    open_questions[index] = replace(asked[index], max_tokens=growth * asked[index].max_tokens)
            if not open_questions or not engine.healthy():
                break
        return answers

    def _parsed(self, question: Question[Answer], completion: Completion) -> Answer | Failure:
        self.usage.update(
            prompt=completion.prompt_tokens,
            cached=completion.cached_tokens,
            generated=completion.generated_tokens,
        )
        if completion.finish == "error":
            return Failure(completion.error or "the engine failed")
        if completion.finish == "length":
            return Failure("the reply was cut off at the token limit")
        try:
            return question.parse(completion.text)
        except BadReply as fault:
            return Failure(str(fault))
