"""Fitting all that merges the voters, on rows that none of them has seen."""

import logging
from collections.abc import Sequence
from dataclasses import replace

from hybrid.ballots import Ballot, Sentence
from hybrid.config import Config, Mining
from hybrid.ensemble.agreement import Agreement
from hybrid.ensemble.bands import fit_bands
from hybrid.ensemble.candidates import Case, Judged, level_of
from hybrid.ensemble.cascade import fit_cascade
from hybrid.ensemble.election import Election
from hybrid.ensemble.mining import count_edits, mine, prune
from hybrid.ensemble.panels import Ensemble, f1, fit_panels
from hybrid.ensemble.rules import Rule
from hybrid.evaluation.metrics import Tally, scores
from hybrid.evaluation.mistakes import sort_predictions
from hybrid.labelled import Split, by_corpus
from hybrid.manifest import Manifest
from hybrid.store import BallotStore
from hybrid.system import System
from hybrid.voters.prompted import LlmVoter
from hybrid_serving.engine import EngineError

log = logging.getLogger(__name__)


def _judged(election: Election, sentences: Sequence[Sentence], store: BallotStore) -> list[list[Judged]]:
    level = level_of(election.shared.conventions.task)
    return [verdict.judged or [] for verdict in election.decide(sentences, level, store)]


def held_out_cases(system: System, split: Split, store: BallotStore) -> list[Case]:
    """Every voter's ballot on the held-out rows of the system's task."""
    examples = [
        e
        for e in system.manifest.conventions.conforming(split.held_out)
        if (e.task == "1") == (system.task == "1")
    ]
    examples = [e for e in examples if e.task == system.task or not e.opinions]
    examples = [e for own in by_corpus(examples, system.manifest.config.held_out).values() for e in own]
    cast: list[dict[str, Ballot]] = [{} for _ in examples]
    for name, voter in system.election.voters.items():
        if covered := [index for index, example in enumerate(examples) if voter.covers(example.sentence)]:
            log.info("Asking %s about %d held-out rows.", name, len(covered))
            ballots = system.election.ballots([(name, examples[index].sentence) for index in covered], store)
            if not system.healthy():
                raise EngineError("The language model stopped answering. Run the same command to resume.")
            if errors := [ballot.error for ballot in ballots if ballot.error]:
                log.info("  %d failed, such as: %s.", len(errors), errors[0])
            for index, ballot in zip(covered, ballots, strict=True):
                cast[index][name] = ballot
    return [Case(example, ballots) for example, ballots in zip(examples, cast, strict=True)]


def fit_ensemble(system: System, cases: Sequence[Case]) -> Manifest:
    voters, config, task = system.election.voters, system.manifest.config, system.task
    llm = {name: voter for name, voter in voters.items() if isinstance(voter, LlmVoter)}
    local = [name for name in voters if name not in llm]
    domain, langs = next(iter(system.manifest.taxonomies)), system.router.languages

    def covering(lang: str, aspects: tuple[str, ...] | None = None) -> tuple[str, ...]:
        sentence = Sentence("", lang, domain)._replace(aspects=aspects)
        return tuple(name for name, voter in voters.items() if voter.covers(sentence))

    wildcards = {"*": covering("")} | {f"{n}_*": covering(n) for n in langs if covering(n) != covering("")}
    # Task 1 is a regression: readers are trained for it, so they go first, and prompts last.
    # A sentence gets the first team that can read it, so the larger teams of readers lead.
    readers = dict.fromkeys(tuple(n for n in covering(lang, ()) if n in local) for lang in (*langs, ""))
    teams = [
        *sorted(readers, key=len, reverse=True),
        tuple(n for n in covering("", ()) if n in llm and llm[n].prompt.adapter),
        tuple(n for n in covering("", ()) if n in llm and not llm[n].prompt.adapter),
    ]
    raters = tuple(map(Agreement.equal, filter(None, teams)))
    if task == "1":
        return system.manifest.model_copy(update={"ensemble": Ensemble(panels={"*": raters}, raters=raters)})
    ensemble = Ensemble(panels=fit_panels(config.ensemble, cases, task, wildcards, local), raters=raters)
    matches = []
    for case in cases:
        sentence, panel = case.example.sentence, ensemble.for_corpus(case.example.sentence.corpus)[0]
        judged = panel.judge(sentence, [case.ballots[voter] for voter in panel.voters], "pair")
        matches += sort_predictions(
            [one.vote.to_opinion(sentence) for one in judged], case.example.opinions, "2"
        ).matches
    cascade = fit_cascade(config.cascade, ensemble, cases, task) if config.cascade and cases else None
    return system.manifest.model_copy(
        update={"ensemble": ensemble, "bands": fit_bands(matches), "cascade": cascade}
    )


def written_rules(election: Election, mining: Mining, corpus: str, store: BallotStore) -> list[Rule]:
    """The language model's candidates, from the election's errors on a corpus's training rows."""
    task, prompter = election.shared.conventions.task, election.shared.prompter
    examples = by_corpus([e for e in prompter.pool if e.task == task], mining.sentences).get(corpus, [])
    log.info("Mining rules from %d rows of %s, each left out of its own prompt.", len(examples), corpus)
    unseen = _judged(election, [e.sentence._replace(left_out=True) for e in examples], store)
    return mine(prompter, examples, unseen, task, mining.per_kind)


def fit_rules(election: Election, config: Config, cases: Sequence[Case], store: BallotStore) -> list[Rule]:
    task, prompter = election.shared.conventions.task, election.shared.llm_prompter
    if task == "1" or not (config.rules or config.edits):
        return []
    kept = []
    election = replace(election, early_stop=False)  # rules need to know which opinions are uncertain
    for corpus in dict.fromkeys(case.example.sentence.corpus for case in cases):
        own = [case for case in cases if case.example.sentence.corpus == corpus]
        judged = _judged(election, [case.example.sentence for case in own], store)
        if all(one.certain for row in judged for one in row):
            continue
        rules = count_edits(own, judged, task) if config.edits else []
        if config.rules:
            rules += written_rules(election, config.rules, corpus, store)
        helpful = prune(prompter, rules, own, judged, task)
        log.info("%s: %d rules found; %d help on held-out rows.", corpus, len(rules), len(helpful))
        kept += helpful
    return kept


def held_out_scores(system: System, cases: Sequence[Case], store: BallotStore) -> dict[str, dict[str, float]]:
    """By corpus: each voter alone, the ensemble, and the system as `predict` runs it, cascade and rules included."""
    task, table = system.task, {}
    for corpus in dict.fromkeys(case.example.sentence.corpus for case in cases):
        own = [case for case in cases if case.example.sentence.corpus == corpus]
        sentences = [case.example.sentence for case in own]
        if task == "1":
            rated = zip(own, _judged(system.election, sentences, store), strict=True)
            rows = [
                (
                    [
                        replace(gold, valence=one.vote.valence, arousal=one.vote.arousal)
                        for gold, one in zip(case.example.opinions, judged, strict=True)
                    ],
                    case.example.opinions,
                )
                for case, judged in rated
                if judged
            ]
            table[corpus] = {"system": scores(rows, "1")["RMSE_VA"] or 0.0} if rows else {}
            continue
        panels = system.manifest.ensemble.for_corpus(corpus)
        alone = {panel.voters[0]: panel for panel in reversed(panels) if len(panel.voters) == 1}
        table[corpus] = {name: f1(alone[name], own, task) for name in own[0].ballots if name in alone}
        table[corpus]["ensemble"] = f1(panels[0], own, task)
        final = zip(own, _judged(system.election, sentences, store), strict=True)
        table[corpus]["system"] = Tally.total(case.tally(judged, task) for case, judged in final).f1
    return table
