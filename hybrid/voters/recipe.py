"""What every kind of voter is built from, and built with."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar

from pydantic import BaseModel, ConfigDict, Field

from hybrid.ballots import Voter
from hybrid.labelled import Conventions, Split
from hybrid.store import Store
from hybrid.taxonomy import Taxonomy

if TYPE_CHECKING:
    from hybrid.llm.prompts import Prompter

NAME = r"^[A-Za-z0-9][\w-]*$"  # it names a folder too


@dataclass(frozen=True)
class Shared:
    """What a system's voters have in common."""

    taxonomies: Mapping[str, Taxonomy]
    conventions: Conventions
    llm_prompter: "Prompter | None" = None
    folder: Path | None = None  # the system's, once there is one

    @property
    def prompter(self) -> "Prompter":
        assert self.llm_prompter is not None, "a config with LLM voters has an `llm` section"
        return self.llm_prompter


class Recipe(BaseModel):
    """Trains and loads one kind of voter. A new kind is one subclass, and one member of the config's union."""

    model_config = ConfigDict(frozen=True, extra="forbid")
    uses_llm: ClassVar[bool] = False

    name: str = Field(pattern=NAME)

    @property
    def own_languages(self) -> tuple[str, ...]:
        """The only languages that it learns and reads; none if it takes any."""
        return ()

    def train(self, split: Split, shared: Shared, work: Path, out: Path) -> None:
        """Write what `load` needs to `out`. Checkpoints go to `work`, and a second call resumes from them."""

    def study(self, shared: Shared, store: Store, out: Path) -> None:
        """Write to `out` what needs the running language model, which starts once every voter is trained."""

    def load(self, folder: Path, shared: Shared) -> dict[str, Voter]:
        """The voters by name. Their models load when they are first asked."""
        raise NotImplementedError
