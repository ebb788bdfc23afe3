"""The experiments of the retrieval paper, on one system and one gold file."""

import logging
from collections import Counter
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace
from pathlib import Path

from hybrid.ballots import Example
from hybrid.ensemble.agreement import Agreement
from hybrid.ensemble.candidates import Case, Judged, level_of
from hybrid.ensemble.panels import Ensemble
from hybrid.errors import InputError
from hybrid.evaluation.metrics import Tally
from hybrid.evaluation.significance import interval
from hybrid.llm.model import fitted_prompt
from hybrid.store import BallotStore
from hybrid.system import System
from hybrid.text.tokens import Variant
from hybrid.voters.prompted import PromptedRecipe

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
    sweep: dict[int, Result] = field(default_factory=dict)
    models: list[Result] = field(default_factory=list)
    buckets: Counter[str] = field(default_factory=Counter)


class _Trials:
    def __init__(self, system: System, examples: Sequence[Example], store: BallotStore) -> None:
        self.system, self.examples, self.store = system, examples, store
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

    def prompted(self, k: int, variants: tuple[Variant, ...], reject: float = 0.5) -> list[list[Judged]]:
        """Plain agreement of prompted voters. Japanese adds its own three where every variant votes."""
        recipe = PromptedRecipe(name=f"k{k}", variants=variants, demonstrations=k)
        voters = recipe.load(self.system.folder, self.system.election.shared)
        names = [name for name, voter in voters.items() if all(map(voter.covers, self.sentences))]
        names = names if len(variants) > 1 else names[:1]
        # A failed ballot leaves the sentence to whichever voter answered.
        panels = [
            Agreement.equal(team).model_copy(update={"reject": reject})
            for team in (names, *([n] for n in names))
        ]
        return self.judged(
            voters=voters, ensemble=Ensemble(panels={"*": tuple(panels)}), cascade=None, rules=()
        )

    def alone(self, name: str, k: int, variant: Variant) -> Result:
        prompter = self.system.election.shared.prompter
        llm, questions = prompter.llm, prompter.questions(self.sentences, "read-eng", variant, k)
        prompts = [fitted_prompt(llm.chat, q, llm.settings.context - q.max_tokens) or () for q in questions]
        return self.result(name, self.prompted(k, (variant,)), sum(map(len, prompts)) / len(prompts))


def ablate(
    system: System, examples: Sequence[Example], folder: Path, ks: Sequence[int], models: Sequence[str]
) -> Ablation:
    """The steps are run at the system's own k. Ballots are kept in `folder`."""
    if system.llm is None or system.task == "1":
        raise InputError("Ablations need a system with a language model, trained to find opinions.")
    own = next((r for r in system.manifest.config.voters if isinstance(r, PromptedRecipe)), PromptedRecipe())
    k, found = own.demonstrations, Ablation()
    with closing(BallotStore(folder / "ballots.sqlite", system.fingerprint)) as store:
        trials = _Trials(system, examples, store)
        found.steps = [
            trials.alone("random demonstrations", k, "random"),
            trials.alone("BM25 demonstrations", k, "word"),
            trials.result("+ agreement", trials.prompted(k, own.variants)),
            trials.result("the system's ensemble", trials.judged(rules=())),
            trials.result("+ its rules", trials.judged()),
        ]
        for one in (one for row in trials.prompted(k, own.variants, reject=0) for one in row):
            found.buckets[
                "accepted" if one.certain else "uncertain" if (one.confidence or 0) > 0.5 else "rejected"
            ] += 1
        found.sweep = {each: trials.alone(f"k = {each}", each, "word") for each in sorted(ks)}
    found.models = [replace(found.steps[1], name=system.llm.settings.model)] if models else []
    system.close()
    for model in models:
        with (
            System(system.folder, engine={"model": model, "revision": None, "served_as": None}) as other,
            closing(BallotStore(folder / "ballots.sqlite", system.fingerprint + model)) as store,
        ):
            other.election.shared.prompter.llm.adapters.clear()  # they belong to the system's own base
            found.models.append(_Trials(other, examples, store).alone(model, k, "word"))
    return found
