"""Voters that ask the instruct model, each with its own demonstrations and instructions."""

import logging
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from pydantic import Field, ValidationError

from hybrid.ballots import Ballot, Sentence, Vote, Voter
from hybrid.errors import InputError
from hybrid.labelled import by_corpus
from hybrid.llm.briefing import NO_NOTES, Notes, Prompt
from hybrid.llm.model import Failure, Question
from hybrid.store import Store
from hybrid.text.tokens import Variant
from hybrid.voters.recipe import NAME, Recipe, Shared
from hybrid_serving.engine import EngineError

if TYPE_CHECKING:
    from hybrid.llm.prompts import Prompter

log = logging.getLogger(__name__)

NOTES = "notes.json"
_GUIDE_ROWS = 500  # more than a context holds


@dataclass(eq=False)
class LlmVoter:
    prompter: "Prompter"
    prompt: Prompt
    covers: Callable[[Sentence], bool]
    notes: Callable[[], Notes] = lambda: NO_NOTES
    uses_llm: bool = True

    def start(self) -> None:
        self.notes()
        self.prompter.llm.start()

    def questions(self, sentences: Sequence[Sentence]) -> list[Question[tuple[Vote, ...]]]:
        return self.prompter.questions(sentences, self.prompt, self.notes())

    def vote(self, sentences: Sequence[Sentence]) -> list[Ballot]:
        return vote_together([self] * len(sentences), sentences)


def vote_together(voters: Sequence[LlmVoter], sentences: Sequence[Sentence]) -> list[Ballot]:
    """Each voter's ballot on the sentence at its own index, from one call to their language model."""
    own: dict[LlmVoter, list[int]] = defaultdict(list)
    for index, voter in enumerate(voters):
        own[voter].append(index)
    questions: dict[int, Question[tuple[Vote, ...]]] = {}
    for voter, indices in own.items():
        questions.update(zip(indices, voter.questions([sentences[i] for i in indices]), strict=True))
    answers = voters[0].prompter.llm.ask([questions[i] for i in range(len(voters))]) if voters else []
    return [Ballot(error=one.reason) if isinstance(one, Failure) else Ballot(one) for one in answers]


class PromptedRecipe(Recipe):
    uses_llm = True

    kind: Literal["prompted"] = "prompted"
    name: str = Field(default="prompted", pattern=NAME)
    variants: tuple[Variant, ...] = Field(default=("bigram", "trigram", "word"), min_length=1)
    demonstrations: int = Field(default=50, ge=0)
    compact: bool = Field(default=False, description="List the demonstrations, the shared ones first")
    contrastive: int = Field(default=0, ge=0, description="Training rows of a corpus to find own errors in")
    cheat_sheet: bool = Field(default=False, description="Add a guide that the model wrote from the labels")

    def _prompt(self, template: str, variant: Variant) -> Prompt:
        return Prompt(
            template, variant, self.demonstrations, listed_with=self.variants if self.compact else ()
        )

    def study(self, shared: Shared, store: Store, out: Path) -> None:
        if not (self.contrastive or self.cheat_sheet):
            return
        from hybrid.llm.study import guide, mistakes

        prompter = shared.prompter
        pool = [example for example in prompter.pool if example.task == shared.conventions.task]
        rows = [row for own in by_corpus(pool, self.contrastive).values() for row in own]
        log.info("%s is studying the training rows.", self.name)
        plain = LlmVoter(prompter, self._prompt("read-eng", self.variants[-1]), lambda sentence: True)
        ballots = store.vote(
            [(f"{self.name}/study", row.sentence._replace(left_out=True)) for row in rows],
            lambda asked: plain.vote([sentence for _, sentence in asked]),
        )
        if not prompter.llm.start().healthy():
            raise EngineError("The language model stopped answering. Run the same command to resume.")
        corpora = by_corpus(pool, _GUIDE_ROWS) if self.cheat_sheet else {}
        guides = {corpus: guide(prompter, own) for corpus, own in corpora.items()}
        out.mkdir(parents=True, exist_ok=True)
        notes = Notes(guides=guides, mistakes=mistakes(prompter, rows, ballots))
        (out / NOTES).write_text(notes.model_dump_json(indent=1), encoding="utf-8")

    def load(self, folder: Path, shared: Shared) -> dict[str, Voter]:
        """One voter a variant, and for Japanese one more with its instructions in Japanese."""

        @cache
        def notes() -> Notes:
            if not (self.contrastive or self.cheat_sheet):
                return NO_NOTES
            try:
                return Notes.model_validate_json((folder / NOTES).read_bytes())
            except (OSError, ValidationError):
                raise InputError(
                    "this file is missing or damaged. Restore it, or train again.", folder / NOTES
                ) from None

        instructions: list[tuple[str, str, Callable[[Sentence], bool]]] = [
            ("", "read-eng", lambda sentence: True),
            ("-jpn", "read-jpn", lambda sentence: sentence.lang == "jpn"),
        ]
        return {
            f"{self.name}-{variant}{suffix}": LlmVoter(
                shared.prompter, self._prompt(template, variant), covers, notes
            )
            for suffix, template, covers in instructions
            for variant in self.variants
        }
