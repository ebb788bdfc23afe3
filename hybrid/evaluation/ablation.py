"""The experiments of the retrieval paper, on one system and one gold file."""

import logging
from collections import Counter
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from hybrid.ballots import Example, Voter
from hybrid.config import Mining
from hybrid.ensemble.agreement import Agreement
from hybrid.ensemble.candidates import Case, Judged, level_of
from hybrid.ensemble.panels import Ensemble
from hybrid.ensemble.rules import Rule, RuleFile
from hybrid.errors import InputError
from hybrid.evaluation.metrics import Tally
from hybrid.evaluation.significance import interval
from hybrid.formats.yaml_file import read_yaml, write_yaml
from hybrid.llm.model import fitted_prompt
from hybrid.manifest import RULES
from hybrid.store import BallotStore
from hybrid.system import System
from hybrid.text.tokens import Variant
from hybrid.training.fitting import written_rules
from hybrid.voters.prompted import NOTES, LlmVoter, PromptedRecipe
from hybrid_serving.engine import EngineError

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Result:
    name: str
    f1: float
    interval: tuple[float, float]
    prompt_tokens: float | None = None  # a sentence


@dataclass
class Ablation:
    steps: list[Result] = field(default_factory=list)
    prompts: list[Result] = field(default_factory=list)
    sweep: dict[int, Result] = field(default_factory=dict)
    models: list[Result] = field(default_factory=list)
    buckets: Counter[str] = field(default_factory=Counter)


class _Trials:
    def __init__(self, system: System, examples: Sequence[Example], store: BallotStore, folder: Path) -> None:
        self.system, self.examples, self.store = system, examples, store
        self.folder = folder / system.fingerprint  # for what the model has written
        self.sentences = [example.sentence for example in examples]

    def judged(self, **changes: object) -> list[list[Judged]]:
        election = replace(self.system.election, **changes)  # type: ignore[arg-type]
        return [
            v.judged or [] for v in election.decide(self.sentences, level_of(self.system.task), self.store)
        ]

    def result(self, name: str, judged: Sequence[list[Judged]], tokens: float | None = None) -> Result:
        tallies = [
            Case(e, {}).tally(own, self.system.task) for e, own in zip(self.examples, judged, strict=True)
        ]
        log.info("%s: %.2f", name, 100 * Tally.total(tallies).f1)
        return Result(name, Tally.total(tallies).f1, interval(tallies), tokens)

    def _voters(self, recipe: PromptedRecipe) -> dict[str, Voter]:
        shared, notes = self.system.election.shared, self.folder / recipe.name
        if not (notes / NOTES).exists():
            recipe.study(shared, self.store, notes)
        return recipe.load(notes, shared)

    def unpruned(self, mining: Mining) -> Sequence[Rule]:
        """Every rule that the model writes for these rows' corpora."""
        if not (path := self.folder / RULES).exists():
            election = replace(self.system.election, rules=(), early_stop=False)
            corpora = dict.fromkeys(sentence.corpus for sentence in self.sentences)
            rules = [
                rule for corpus in corpora for rule in written_rules(election, mining, corpus, self.store)
            ]
            self.folder.mkdir(exist_ok=True)
            write_yaml(path, RuleFile(rules=tuple(rules)))
        return read_yaml(path, RuleFile).rules

    def prompted(self, recipe: PromptedRecipe, reject: float = 0.5) -> list[list[Judged]]:
        """Plain agreement of prompted voters. Japanese adds its own three where every variant votes."""
        voters = self._voters(recipe)
        names = [name for name, voter in voters.items() if all(map(voter.covers, self.sentences))]
        names = names if len(recipe.variants) > 1 else names[:1]
        # A failed ballot leaves the sentence to whichever voter answered.
        panels = [
            Agreement.equal(team).model_copy(update={"reject": reject})
            for team in (names, *([n] for n in names))
        ]
        return self.judged(
            voters=voters,
            ensemble=Ensemble(panels={"*": tuple(panels)}),
            cascade=None,
            rules=(),
            early_stop=False,
        )

    def alone(self, name: str, recipe: PromptedRecipe) -> Result:
        voter = next(voter for voter in self._voters(recipe).values() if isinstance(voter, LlmVoter))
        llm, questions = voter.prompter.llm, voter.questions(self.sentences)
        prompts = [fitted_prompt(llm.chat, q, llm.settings.context - q.max_tokens) or () for q in questions]
        return self.result(name, self.prompted(recipe), sum(map(len, prompts)) / len(prompts))


def _recipe(k: int, variants: tuple[Variant, ...] = ("word",), **extra: Any) -> PromptedRecipe:
    """Its name stands for its settings, as stored ballots go by name."""
    name = "-".join([f"k{k}", *(f"{key}-{value}" for key, value in extra.items())])
    return PromptedRecipe(name=name, variants=variants, demonstrations=k, **extra)


def ablate(
    system: System, examples: Sequence[Example], folder: Path, ks: Sequence[int], models: Sequence[str]
) -> Ablation:
    """The steps are run at the system's own k. Ballots are kept in `folder`."""
    if system.llm is None or system.task == "1":
        raise InputError("Ablations need a system with a language model, trained to find opinions.")
    own = next((r for r in system.manifest.config.voters if isinstance(r, PromptedRecipe)), PromptedRecipe())
    k, found = own.demonstrations, Ablation()
    mining = system.manifest.config.rules or Mining()
    with closing(BallotStore(folder / "ballots.sqlite", system.fingerprint, retry=False)) as store:
        trials = _Trials(system, examples, store, folder)
        found.steps = [
            trials.alone("random demonstrations", _recipe(k, ("random",))),
            trials.alone("BM25 demonstrations", _recipe(k)),
            trials.result("+ agreement", trials.prompted(_recipe(k, own.variants))),
            trials.result("the system's ensemble", trials.judged(rules=())),
            trials.result("+ rules before pruning", trials.judged(rules=trials.unpruned(mining))),
            trials.result("+ its rules", trials.judged()),
        ]
        found.prompts = [
            replace(found.steps[1], name="plain"),
            trials.alone("contrastive", _recipe(k, contrastive=mining.sentences)),
        ]
        try:
            found.prompts.append(trials.alone("cheat sheet", _recipe(k, cheat_sheet=True)))
        except EngineError as error:
            log.warning("%s That row is left out.", error)
        for one in (one for row in trials.prompted(_recipe(k, own.variants), reject=0) for one in row):
            found.buckets[
                "accepted" if one.certain else "uncertain" if (one.confidence or 0) > 0.5 else "rejected"
            ] += 1
        found.sweep = {each: trials.alone(f"k = {each}", _recipe(each)) for each in sorted(ks)}
    found.models = [replace(found.steps[1], name=system.llm.settings.model)] if models else []
    system.close()
    for model in models:
        with (
            System(system.folder, engine={"model": model, "revision": None, "served_as": None}) as other,
            closing(BallotStore(folder / "ballots.sqlite", system.fingerprint + model)) as store,
        ):
            other.election.shared.prompter.llm.adapters.clear()  # they belong to the system's own base
            found.models.append(_Trials(other, examples, store, folder).alone(model, _recipe(k)))
    return found
