"""The categories that a domain allows."""

from functools import cache
from pathlib import Path

from pydantic import BaseModel, ConfigDict, field_validator, model_validator

from hybrid.errors import InputError
from hybrid.formats.yaml_file import read_yaml
from hybrid_configs import TAXONOMIES


class Taxonomy(BaseModel):
    """Every entity with every attribute, and any listed categories. Each name maps to its description."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    domain: str
    entities: dict[str, str] = {}
    attributes: dict[str, str] = {}
    categories: dict[str, str] = {}
    keywords: tuple[str, ...] = ()  # word beginnings, in any language, that give the domain away

    @field_validator("entities", "attributes", "categories", mode="before")
    @classmethod
    def _named(cls, names: object) -> object:
        if isinstance(names, list):
            return {str(name).upper(): "" for name in names}
        if isinstance(names, dict):
            return {str(name).upper(): text or "" for name, text in names.items()}
        return names

    @field_validator("domain")
    @classmethod
    def _lower(cls, domain: str) -> str:
        return domain.strip().lower()

    @model_validator(mode="after")
    def _complete(self) -> "Taxonomy":
        if bool(self.entities) != bool(self.attributes):
            raise ValueError("give both `entities` and `attributes`, or list whole names under `categories`")
        return self

    def described(self) -> dict[str, str]:
        """Each category's description; its own name stands in for a missing one."""

        def words(name: str, text: str) -> str:
            return text or name.replace("_", " ").replace("#", " ").lower()

        crossed = {
            f"{entity}#{attribute}": f"{words(entity, about)}: {words(attribute, how)}"
            for entity, about in self.entities.items()
            for attribute, how in self.attributes.items()
        }
        return crossed | {name: words(name, text) for name, text in self.categories.items()}

    def names(self) -> list[str]:
        return list(self.described())


def read_taxonomy(path: Path) -> Taxonomy:
    taxonomy = read_yaml(path, Taxonomy)
    if not taxonomy.names():
        raise InputError("there is no category here. List some under `categories`.", path)
    return taxonomy


@cache
def built_in() -> dict[str, Taxonomy]:
    return {path.stem: read_taxonomy(path) for path in sorted(TAXONOMIES.glob("*.yaml"))}
