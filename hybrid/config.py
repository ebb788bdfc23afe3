"""A config: the recipe for a system."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from hybrid.ensemble.panels import Method
from hybrid.errors import InputError
from hybrid.formats.yaml_file import load_yaml, validated
from hybrid.voters.extractor import ExtractorRecipe
from hybrid.voters.prompt_reader import PromptReaderRecipe
from hybrid.voters.prompted import PromptedRecipe
from hybrid.voters.reader import ReaderRecipe
from hybrid.voters.recipe import Recipe
from hybrid_configs import PRESETS
from hybrid_serving.settings import EngineSettings

AnyRecipe = Annotated[
    PromptedRecipe | ExtractorRecipe | ReaderRecipe | PromptReaderRecipe, Field(discriminator="kind")
]


class Mining(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    sentences: int = Field(
        default=1000, ge=1, description="Training rows of a corpus whose errors are studied"
    )
    per_kind: int = Field(
        default=6, ge=1, description="Rules asked for, for each of the seven kinds of error"
    )


class Config(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    name: str = "custom"
    gpu_gb: float = Field(default=0, ge=0, description="The GPU memory that it needs; 0 runs on a CPU")
    joint: bool = Field(default=False, description="With --lang, learn from the other corpora too")
    llm: EngineSettings | None = None
    retries: int = Field(default=2, ge=0, le=10, description="For a cut or invalid reply")
    voters: tuple[AnyRecipe, ...] = Field(min_length=1)
    ensemble: Method = "learned"
    early_stop: bool = Field(default=False, description="Ask no voter that cannot change an agreement")
    cascade: str | None = Field(default=None, description="The voter that reads everything first")
    rules: Mining | None = None
    edits: bool = Field(default=False, description="Also count edit rules from the held-out errors")
    held_out: int = Field(
        default=500, ge=1, description="The most rows of a corpus that voters are scored on"
    )

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        names = [recipe.name for recipe in self.voters]
        if len(set(names)) < len(names):
            raise ValueError("two voters have the same name: give each its own `name`")
        if self.llm is None and (self.rules or any(recipe.uses_llm for recipe in self.voters)):
            raise ValueError("prompted voters, extractors and rules need an `llm` section")
        general = [recipe for recipe in self.voters if not recipe.own_languages]
        if not general:
            raise ValueError("at least one voter must have no `langs`, so that every language is read")
        if self.cascade and self.cascade not in (r.name for r in general if not r.uses_llm):
            raise ValueError("`cascade` must be the name of one of the readers, and one with no `langs`")
        return self

    def with_models(self, change: Callable[[str, str | None], tuple[str, str | None]]) -> "Config":
        """The same config with each base model's (name, revision) passed through `change`."""

        def changed(part: Any) -> Any:
            if not hasattr(part, "model"):
                return part
            return part.model_copy(
                update=dict(zip(("model", "revision"), change(part.model, part.revision), strict=True))
            )

        return self.model_copy(update={"llm": changed(self.llm), "voters": tuple(map(changed, self.voters))})

    def models(self) -> list[tuple[str, str | None]]:
        parts: list[Any] = [self.llm, *self.voters]
        return list(dict.fromkeys((part.model, part.revision) for part in parts if hasattr(part, "model")))

    def llm_of(self, recipe: Recipe) -> tuple[str, str | None] | None:
        """The language model and revision that a voter is built on, if it is."""
        return (self.llm.model, self.llm.revision) if recipe.uses_llm and self.llm else None

    def with_epochs(self, epochs: int) -> "Config":
        content = self.model_dump()
        for voter in content["voters"]:
            voter.pop("epochs_by_language", None)
            if "schedule" in voter:
                voter["schedule"] |= {"epochs": epochs, "min_steps": 0}
        return validated(content, Config, "--epochs")


def presets() -> list[str]:
    return sorted(path.stem for path in PRESETS.glob("*.yaml"))


def _overlaid(base: Any, changes: Any) -> Any:
    if isinstance(base, dict) and isinstance(changes, dict):
        return base | {key: _overlaid(base.get(key), value) for key, value in changes.items()}
    return changes


def _content(name: str) -> Any:
    path = PRESETS / f"{name}.yaml" if name in presets() else Path(name)
    if not path.is_file():
        raise InputError(f"{name} is neither a file nor a preset. The presets are {', '.join(presets())}.")
    content = load_yaml(path)
    if not isinstance(content, dict):
        raise InputError("a config is a YAML mapping with a `voters` list.", path)
    content.setdefault("name", path.stem)
    if (parent := content.pop("extends", None)) is not None:
        if parent not in presets():
            raise InputError(f"`extends` must name a preset: {', '.join(presets())}.", path)
        content = _overlaid(_content(parent), content)
    return content


def load_config(name: str) -> Config:
    """A preset or a YAML file. `extends: PRESET` starts from a preset; a list replaces the preset's whole."""
    return validated(_content(name), Config, name)
