"""The extractor: a QLoRA adapter on the system's language model, tuned on retrieved prompts."""

import logging
import random
from pathlib import Path
from typing import Literal

from pydantic import Field

from hybrid.ballots import Sentence, Voter
from hybrid.curriculum import epoch
from hybrid.errors import InputError
from hybrid.labelled import Split
from hybrid.llm.briefing import Prompt
from hybrid.llm.model import fitted_prompt
from hybrid.text.tokens import Variant
from hybrid.voters.prompted import LlmVoter
from hybrid.voters.recipe import NAME, Recipe, Shared
from hybrid_finetune.settings import Schedule

log = logging.getLogger(__name__)


class ExtractorRecipe(Recipe):
    uses_llm = True

    kind: Literal["extractor"] = "extractor"
    name: str = Field(default="extractor", pattern=NAME)
    variant: Variant = "word"
    demonstrations: int = Field(default=3, ge=0)
    max_length: int = Field(default=2048, ge=8, description="Tokens in a training prompt and its answer")
    schedule: Schedule = Schedule(epochs=3, learning_rate=2e-4, lora_rank=32, batch_tokens=4096, accumulate=2)
    epochs_by_language: dict[str, int] = Field(default={}, description="For text that takes many tokens")

    def _prompt(self) -> Prompt:
        return Prompt("extract", self.variant, self.demonstrations, adapter=self.name)

    def lessons(self, split: Split, shared: Shared) -> list[tuple[tuple[int, ...], tuple[int, ...]]]:
        """Each row's prompt, with the row itself left out of its demonstrations, and its answer."""
        prompter, chat = shared.prompter, shared.prompter.llm.chat
        examples = shared.conventions.conforming(split.lessons())
        rows = epoch(examples, random.Random(self.schedule.seed), blanks=shared.conventions.task != "1")
        rows = [
            row
            for row in rows
            if row.sentence.corpus in shared.conventions.implicit
            and prompter.format(row.sentence).can_show(row.opinions)
        ]
        sentences = [row.sentence._replace(left_out=True) for row in rows]
        questions = prompter.questions(sentences, self._prompt())
        lessons = []
        for row, question in zip(rows, questions, strict=True):
            answer = chat.answer(prompter.format(row.sentence).write(row.sentence, row.opinions))
            if prompt := fitted_prompt(chat, question, self.max_length - len(answer)):
                lessons.append((prompt, answer))
        if len(lessons) < len(rows):
            log.warning(
                "%d of %d examples do not fit in %d tokens.",
                len(rows) - len(lessons),
                len(rows),
                self.max_length,
            )
        if not lessons:
            raise InputError(
                f"No example is left for {self.name} to learn from. Raise its max_length in the config."
            )
        return lessons

    def train(self, split: Split, shared: Shared, work: Path, out: Path) -> None:
        from hybrid_finetune import qlora
        from hybrid_serving.models import locate

        lessons, llm = self.lessons(split, shared), shared.prompter.llm.settings
        tokens = sum(len(prompt) + len(answer) for prompt, answer in lessons)
        langs = {example.sentence.lang for example in split.train}
        epochs = min(self.epochs_by_language.get(lang, self.schedule.epochs) for lang in langs)
        schedule = self.schedule.model_copy(update={"epochs": epochs})
        log.info(
            "%s: %d examples, %d tokens, %d epochs.",
            self.name,
            len(lessons),
            tokens,
            schedule.epochs_for(tokens),
        )
        qlora.train(locate(llm.model, llm.revision), lessons, schedule, work, out, self.name)

    def load(self, folder: Path, shared: Shared) -> dict[str, Voter]:
        conventions = shared.conventions
        domains = {corpus.partition("_")[2] for corpus in conventions.implicit}

        def covers(sentence: Sentence) -> bool:
            learnt = conventions.task != "1" if sentence.aspects is None else bool(conventions.rated)
            return learnt and sentence.domain in domains

        shared.prompter.llm.adapters[self.name] = folder
        voter = LlmVoter(shared.prompter, self._prompt(), covers)
        return {self.name: voter}
