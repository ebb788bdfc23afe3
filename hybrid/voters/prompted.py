"""Voters that ask the instruct model, each with its own demonstrations and instructions."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from pydantic import Field

from hybrid.ballots import Ballot, Sentence, Voter
from hybrid.llm.model import Failure
from hybrid.text.tokens import Variant
from hybrid.voters.recipe import NAME, Recipe, Shared

if TYPE_CHECKING:
    from hybrid.llm.prompts import Prompter


@dataclass
class LlmVoter:
    prompter: "Prompter"
    template: str
    variant: Variant
    demonstrations: int
    covers: Callable[[Sentence], bool]
    adapter: str | None = None
    uses_llm: bool = True

    def start(self) -> None:
        self.prompter.llm.start()

    def vote(self, sentences: Sequence[Sentence]) -> list[Ballot]:
        questions = self.prompter.questions(
            sentences, self.template, self.variant, self.demonstrations, self.adapter
        )
        answers = self.prompter.llm.ask(questions)
        return [
            Ballot(error=answer.reason) if isinstance(answer, Failure) else Ballot(answer)
            for answer in answers
        ]


class PromptedRecipe(Recipe):
    uses_llm = True

    kind: Literal["prompted"] = "prompted"
    name: str = Field(default="prompted", pattern=NAME)
    variants: tuple[Variant, ...] = Field(default=("bigram", "trigram", "word"), min_length=1)
    demonstrations: int = Field(default=50, ge=0)

    def load(self, folder: Path, shared: Shared) -> dict[str, Voter]:
        """One voter a variant, and for Japanese one more with its instructions in Japanese."""
        instructions: list[tuple[str, str, Callable[[Sentence], bool]]] = [
            ("", "read-eng", lambda sentence: True),
            ("-jpn", "read-jpn", lambda sentence: sentence.lang == "jpn"),
        ]
        return {
            f"{self.name}-{variant}{suffix}": LlmVoter(
                shared.prompter, template, variant, self.demonstrations, covers
            )
            for suffix, template, covers in instructions
            for variant in self.variants
        }
