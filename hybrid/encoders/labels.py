"""The names behind a reader's embedding rows and output columns."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property

from pydantic import BaseModel, ConfigDict

from hybrid.ballots import Example, Sentence
from hybrid.taxonomy import Taxonomy


def _settings(sentence: Sentence) -> tuple[str, str, str]:
    return f"lang:{sentence.lang}", f"domain:{sentence.domain}", f"style:{sentence.style}"


def _extended(known: Sequence[str], new: Iterable[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys([*known, *sorted(new)]))


class Labels(BaseModel):
    """New names only ever go at the end, so that a reader that learns more keeps the rows it has."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    settings: tuple[str, ...] = ("unknown",)
    categories: tuple[str, ...] = ("unknown",)
    parts: tuple[str, ...] = ()
    domains: dict[str, tuple[str, ...]] = {}
    learnt: tuple[str, ...] = ()  # which of "va" and "polarity" it was trained to give

    def extended(self, examples: Sequence[Example], taxonomies: Mapping[str, Taxonomy]) -> "Labels":
        opinions = [
            (example.sentence.domain, opinion) for example in examples for opinion in example.opinions
        ]
        domains = self.domains | {
            domain: tuple(taxonomies[domain].names())
            for domain in sorted({domain for domain, opinion in opinions if opinion.category})
        }
        categories = _extended(self.categories, {name for names in domains.values() for name in names})
        learnt = {"polarity" if o.valence is None else "va" for _, o in opinions if o.polarity or o.valence}
        return Labels(
            settings=_extended(self.settings, {name for e in examples for name in _settings(e.sentence)}),
            categories=categories,
            parts=_extended(self.parts, {part for name in categories for part in self.split(name)}),
            domains=domains,
            learnt=tuple(sorted(learnt)),
        )

    @staticmethod
    def split(category: str) -> tuple[str, str]:
        entity, _, attribute = category.partition("#")
        return f"{entity}#", f"#{attribute}"

    @cached_property
    def _rows(self) -> dict[str, int]:
        return {name: row for row, name in enumerate(self.settings)}

    def setting_rows(self, sentence: Sentence) -> list[int]:
        return [self._rows.get(name, 0) for name in _settings(sentence)]

    def allowed(self) -> list[list[bool]]:
        """For each setting row, the categories that it allows. Only a domain with categories has any."""
        own = [set(self.domains.get(name.removeprefix("domain:"), ["unknown"])) for name in self.settings]
        return [[category in names for category in self.categories] for names in own]
