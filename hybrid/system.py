"""A trained system, loaded. The command line, the Python API, the server and Ray all call its `predict`."""

from collections import Counter
from collections.abc import Iterable, Mapping
from functools import cached_property
from pathlib import Path
from typing import Any, Self

from hybrid.assembly import assemble
from hybrid.ballots import Voter
from hybrid.ensemble.candidates import level_of
from hybrid.ensemble.election import Election
from hybrid.ensemble.rules import RuleFile
from hybrid.errors import InputError
from hybrid.formats.yaml_file import read_yaml, validated
from hybrid.labelled import digest
from hybrid.llm.model import LanguageModel
from hybrid.manifest import (
    MANIFEST,
    POOL,
    RULES,
    VOTERS,
    checksums,
    read_manifest,
    read_pool,
    with_local_models,
)
from hybrid.records import TASKS, Record, Row, Task
from hybrid.routing import Router
from hybrid.store import Store
from hybrid.taxonomy import Taxonomy
from hybrid.voters.recipe import Shared
from hybrid_serving.settings import EngineSettings

_ANSWERS: Mapping[Task, tuple[Task, ...]] = {
    "3": TASKS,
    "2": ("1", "2", "aste", "aope", "aesc"),
    "aste": ("aste", "aope", "aesc"),
    "1": ("1",),
}


class System:
    """Models load when they are first needed, or at `start`. Call `predict` from one thread at a time.

    `taxonomy` adds the user's own domain, which rows then default to. `engine` overrides fields of the
    config's `llm` section, and `llm_budget` the cascade's share. `long_lived` prefers a vLLM server.
    """

    def __init__(
        self,
        folder: Path,
        *,
        taxonomy: Taxonomy | None = None,
        engine: Mapping[str, Any] | None = None,
        llm_budget: float | None = None,
        long_lived: bool = False,
    ) -> None:
        self.folder, self.manifest = folder, read_manifest(folder)
        config, conventions = with_local_models(self.manifest.config, folder), self.manifest.conventions
        self.task, self.tasks = conventions.task, _ANSWERS[conventions.task]
        self._options = taxonomy, llm_budget
        taxonomies = self.manifest.taxonomies | ({taxonomy.domain: taxonomy} if taxonomy else {})
        self.router = Router(self.manifest, taxonomies, taxonomy.domain if taxonomy else None)

        rules = read_yaml(folder / RULES, RuleFile).rules if (folder / RULES).exists() else ()
        self.llm, prompter = None, None
        if config.llm:
            from hybrid.llm.prompts import Prompter

            settings = validated(
                config.llm.model_dump() | dict(engine or {}), EngineSettings, "The engine settings"
            )
            self.llm = LanguageModel(settings, retries=config.retries, long_lived=long_lived)
            prompter = Prompter(self.llm, read_pool(folder), taxonomies, conventions)
        elif not all(rule.edit for rule in rules):
            raise InputError(
                "a rule without an `edit` needs a language model, and this system has none.", folder / RULES
            )

        cascade = self.manifest.cascade
        if llm_budget is not None:
            if cascade is None or not 0 <= llm_budget <= 1:
                raise InputError("The LLM budget is a share from 0 to 1, for a system that has a cascade.")
            cascade = cascade.model_copy(update={"budget": llm_budget})
        shared = Shared(taxonomies, conventions, prompter, folder)
        voters: dict[str, Voter] = {}
        for recipe in config.voters:
            voters |= recipe.load(folder / VOTERS / recipe.name, shared)
        self.election = Election(voters, shared, self.manifest.ensemble, cascade, rules, config.early_stop)

    @cached_property
    def fingerprint(self) -> str:
        """Changes whenever the system's answers might."""
        files = [self.folder / name for name in (MANIFEST, POOL, RULES)] + sorted(
            (self.folder / VOTERS).rglob("*")
        )
        return digest(checksums(files), self._options)

    @property
    def usage(self) -> Counter[str]:
        """The language model's prompt, cached and generated tokens so far."""
        return self.llm.usage if self.llm else Counter()

    def checked_task(self, task: str | int | None) -> Task:
        """The task by that name, or the system's own for None."""
        name = self.task if task is None else str(task).lower()
        for known in self.tasks:
            if name == known:
                return known
        raise InputError(f"This system's labels let it answer the tasks {', '.join(self.tasks)}, not {task}.")

    def predict(
        self,
        texts: Iterable[str | Row],
        lang: str | None = None,
        domain: str | None = None,
        task: str | int | None = None,
        *,
        store: Store | None = None,
    ) -> list[Record]:
        """One record for each text, in order. A text that cannot be read fails alone, in its record."""
        asked = self.checked_task(task)
        self.router.check(lang, domain)
        rows = [
            _row(number, text) for number, text in enumerate([texts] if isinstance(texts, str) else texts, 1)
        ]
        routes = [self.router.route(row, asked, lang, domain) for row in rows]
        sentences = list(dict.fromkeys(piece.sentence for route in routes for piece in route.pieces))
        verdicts = dict(zip(sentences, self.election.decide(sentences, level_of(asked), store), strict=True))
        return [
            assemble(row, route, verdicts, asked, self.manifest.bands)
            for row, route in zip(rows, routes, strict=True)
        ]

    def start(self) -> None:
        """Load every model that the ensemble uses, and prove that the engine works."""
        used = self.manifest.ensemble.deciding() | (
            {self.election.cascade.gate} if self.election.cascade else set()
        )
        for name, voter in self.election.voters.items():
            if name in used:
                voter.start()

    def healthy(self) -> bool:
        """False while the language model is down."""
        return self.llm is None or self.llm.engine is None or self.llm.engine.healthy()

    def close(self) -> None:
        if self.llm:
            self.llm.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def _row(number: int, text: object) -> Row:
    if isinstance(text, Row):
        return text
    if isinstance(text, str):
        return Row(str(number), text)
    return Row(str(number), "", error=f"The text is {type(text).__name__}, not a string.")
