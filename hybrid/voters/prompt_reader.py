"""PromptReader as a voter: terms by two rounds of questions, and their labels by cloze prompts."""

from pathlib import Path
from typing import Literal

from pydantic import Field, field_validator

from hybrid.ballots import Voter
from hybrid.encoders.labels import Labels
from hybrid.errors import InputError
from hybrid.labelled import Split
from hybrid.voters.reader import WEIGHTS, EncoderRecipe, EncoderVoter, Network, read_labels
from hybrid.voters.recipe import NAME, Shared
from hybrid_finetune.settings import Schedule


class PromptReaderRecipe(EncoderRecipe):
    kind: Literal["promptreader"] = "promptreader"
    name: str = Field(default="promptreader", pattern=NAME)
    model: str = "google-bert/bert-base-uncased"
    parsers: dict[str, str] = Field(
        default={"eng": "en_core_web_sm"}, description="A spaCy model by language"
    )
    pos: bool = True
    dependencies: bool = True
    rounds: Literal["both", "aspect-first", "opinion-first"] = "both"
    one_round_threshold: float = Field(default=0.9, ge=0, le=1)
    prompts: tuple[str, ...] = Field(
        default=(
            "the {aspect} made me feel [MASK].",
            "the {aspect} is {opinion}, and that made me feel [MASK].",
        ),
        min_length=1,
        description="One without a [MASK] is read at its first token",
    )
    schedule: Schedule = Schedule(epochs=50, batch_tokens=56, learning_rate=1e-5, warmup=0.1, lora_rank=0)

    @field_validator("prompts")
    @classmethod
    def _fillable(cls, prompts: tuple[str, ...]) -> tuple[str, ...]:
        try:
            for prompt in prompts:
                prompt.format(aspect="", opinion="")
        except (LookupError, AttributeError):
            raise ValueError("a prompt may name only {aspect} and {opinion}") from None
        return prompts

    @property
    def first_roles(self) -> tuple[int, ...]:
        """What each round asks for first: 0 is aspects, and 1 opinions."""
        return {"both": (0, 1), "aspect-first": (0,), "opinion-first": (1,)}[self.rounds]

    @property
    def used_parsers(self) -> dict[str, str]:
        return self.parsers if self.pos or self.dependencies else {}

    def train(self, split: Split, shared: Shared, work: Path, out: Path) -> None:
        from hybrid.encoders.mrc_training import train_prompt_reader

        if shared.conventions.task == "1":
            raise InputError(
                "PromptReader learns from opinion phrases, and these labels have none. Use a reader."
            )
        train_prompt_reader(self, split, shared, work, out)

    def load(self, folder: Path, shared: Shared) -> dict[str, Voter]:
        def network(labels: Labels) -> Network:
            from hybrid.encoders.backbone import restore
            from hybrid.encoders.mrc import Mrc
            from hybrid.encoders.mrc_reading import MrcReading

            trained = restore(self.base(), folder / WEIGHTS, lambda encoder: Mrc(encoder, labels, self))
            return MrcReading(self, trained, labels)

        return {self.name: EncoderVoter(read_labels(folder), network, shared, rates=False)}
