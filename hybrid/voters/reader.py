"""The one-pass reader as a voter: one encoder pass a sentence, and no generation."""

from collections.abc import Callable, Sequence
from functools import cache, cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Literal, Protocol

from pydantic import Field, field_validator

from hybrid.ballots import Ballot, Sentence, Voter
from hybrid.encoders.labels import Labels
from hybrid.errors import InputError
from hybrid.labelled import Split
from hybrid.text.language import language_code
from hybrid.voters.recipe import NAME, Recipe, Shared
from hybrid_finetune.settings import Schedule

if TYPE_CHECKING:
    from hybrid.encoders.descriptions import Matcher
    from hybrid.encoders.passages import Vocabulary

WEIGHTS, LABELS = "weights.safetensors", "labels.json"


class EncoderRecipe(Recipe):
    """What the voters that are built on an encoder have in common."""

    model: str
    revision: str | None = None
    window: int = Field(
        default=256, ge=16, description="Tokens read at once; longer text is read in overlaps"
    )
    blanks: bool = Field(default=True, description="Also learn from rows that hold no opinion")
    respell: bool = Field(default=False, description="Show Tatar words in Kazakh or Kyrgyz spelling")
    schedule: Schedule

    def vocabulary(self) -> "Vocabulary":
        from hybrid.encoders.passages import Vocabulary

        return Vocabulary(self.base(), self.window, self.respell)

    def base(self) -> Path:
        from hybrid_serving.models import locate

        return locate(self.model, self.revision)


def read_labels(folder: Path) -> Labels:
    for name in (LABELS, WEIGHTS):
        if not (folder / name).is_file():
            raise InputError("this file of the system is missing. Restore it, or train again.", folder / name)
    return Labels.model_validate_json((folder / LABELS).read_bytes())


class ReaderRecipe(EncoderRecipe):
    kind: Literal["reader"] = "reader"
    name: str = Field(default="reader", pattern=NAME)
    model: str = "FacebookAI/xlm-roberta-base"
    langs: tuple[str, ...] = Field(default=(), description="Learn and read these languages alone")
    size: int = Field(default=384, ge=2, multiple_of=2, description="The width of the heads")
    masking: float = Field(default=0, ge=0, lt=1, description="The share of tokens hidden in training")
    start_from: str | None = Field(default=None, description="`starter`, or a trained reader's folder")
    keep: float = Field(default=0, ge=0, lt=1, description="The share of start_from in the final weights")
    replay: float = Field(default=1, gt=0, le=1, description="The share of the train file in each epoch")
    schedule: Schedule = Schedule(epochs=7, lora_rank=24, max_grad_norm=5)

    @field_validator("langs")
    @classmethod
    def _codes(cls, langs: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(map(language_code, langs))

    @property
    def own_languages(self) -> tuple[str, ...]:
        return self.langs

    def train(self, split: Split, shared: Shared, work: Path, out: Path) -> None:
        from hybrid.encoders.training import train_reader

        train_reader(
            self, split.in_languages(self.langs) if self.langs else split, shared.taxonomies, work, out
        )

    def load(self, folder: Path, shared: Shared) -> dict[str, Voter]:
        def network(labels: Labels) -> "Network":
            from hybrid.encoders.reading import Reading

            return Reading(self.base(), folder / WEIGHTS, labels, self.size, self.vocabulary())

        return {self.name: EncoderVoter(read_labels(folder), network, shared, rates=True, langs=self.langs)}


class Network(Protocol):
    def ballots(self, sentences: Sequence[Sentence]) -> list[Ballot]: ...


class EncoderVoter:
    """A trained network. In a domain whose categories it has not learnt, descriptions choose them."""

    uses_llm = False

    def __init__(
        self,
        labels: Labels,
        load: Callable[[Labels], Network],
        shared: Shared,
        *,
        rates: bool,
        langs: Sequence[str] = (),
    ) -> None:
        self.network = cache(lambda: load(labels))
        self._system, self._langs = shared.folder, langs
        self._rates = rates and "va" in labels.learnt
        self._unlearnt = [
            taxonomy
            for domain, taxonomy in shared.taxonomies.items()
            if shared.conventions.task == "3" and set(taxonomy.names()) != set(labels.domains.get(domain, ()))
        ]

    @cached_property
    def _matcher(self) -> "Matcher":
        from hybrid.encoders.descriptions import Matcher

        return Matcher(self._system)

    def covers(self, sentence: Sentence) -> bool:
        reads = not self._langs or sentence.lang in self._langs
        return reads and (sentence.aspects is None or self._rates)

    def start(self) -> None:
        self.network()

    def vote(self, sentences: Sequence[Sentence]) -> list[Ballot]:
        ballots = dict(enumerate(self.network().ballots(sentences)))
        for taxonomy in self._unlearnt:
            if own := [
                i for i, s in enumerate(sentences) if s.domain == taxonomy.domain and s.aspects is None
            ]:
                matched = self._matcher.categorised(
                    [sentences[i] for i in own], [ballots[i] for i in own], taxonomy
                )
                ballots.update(zip(own, matched, strict=True))
        return list(ballots.values())
