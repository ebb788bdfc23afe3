"""How a voter asks the language model, and what it has noted for it about the training rows."""

from dataclasses import dataclass

from pydantic import BaseModel, ConfigDict

from hybrid.ballots import Sentence
from hybrid.labelled import digest
from hybrid.text.tokens import Variant


@dataclass(frozen=True)
class Prompt:
    """How one voter asks."""

    template: str
    variant: Variant
    demonstrations: int
    adapter: str | None = None
    listed_with: tuple[Variant, ...] = ()  # given these, demonstrations are a list whose start they share


def key_of(sentence: Sentence) -> str:
    return digest(sentence.corpus, sentence.text, sentence.aspects)


class Notes(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    guides: dict[str, tuple[str, ...]] = {}  # each corpus's cheat sheet
    mistakes: dict[str, str] = {}  # the model's own wrong answers to training rows, by `key_of`

    def warning(self, sentence: Sentence) -> str:
        wrong = self.mistakes and self.mistakes.get(key_of(sentence))
        return f"\nWrong: {wrong}" if wrong else ""


NO_NOTES = Notes()
