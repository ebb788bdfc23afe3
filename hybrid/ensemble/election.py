"""Asking the voters that a sentence needs, and no others, and turning their ballots into a verdict."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from hybrid.ballots import Ballot, Sentence, Voter
from hybrid.ensemble.candidates import Judged, Level, distinct
from hybrid.ensemble.cascade import Cascade
from hybrid.ensemble.panels import Ensemble, Panel
from hybrid.ensemble.rules import Rule, corrected
from hybrid.store import Store
from hybrid.voters.recipe import Shared


class Verdict(NamedTuple):
    judged: list[Judged] | None  # None if no panel could read the sentence
    error: str | None = None


@dataclass(frozen=True)
class Election:
    voters: Mapping[str, Voter]
    shared: Shared
    ensemble: Ensemble
    cascade: Cascade | None = None
    rules: Sequence[Rule] = ()

    def ballots(self, name: str, sentences: Sequence[Sentence], store: Store | None) -> list[Ballot]:
        """One voter's ballots, without the implicit terms that the sentence's corpus does not label."""
        voter, allows = self.voters[name], self.shared.conventions.allows
        cast = store.vote(name, voter, sentences) if store else voter.vote(sentences)
        return [
            ballot
            if sentence.aspects is not None
            else Ballot(
                tuple(v for v in ballot.votes if allows(sentence.corpus, v.aspect, v.opinion)), ballot.error
            )
            for sentence, ballot in zip(sentences, cast, strict=True)
        ]

    def _panel(self, sentence: Sentence, cast: Mapping[str, Ballot]) -> Panel | None:
        """The best panel whose voters all can read the sentence and have not failed to."""
        if sentence.aspects is not None:
            panels: Sequence[Panel] = self.ensemble.raters
        else:
            panels = self.ensemble.for_corpus(sentence.corpus)
            if self.cascade and (
                self.cascade.gate not in cast or self.cascade.settles(cast[self.cascade.gate])
            ):
                panels = [panel for panel in panels if panel.voters == (self.cascade.gate,)]
        failed = {name for name, ballot in cast.items() if ballot.error}

        def available(name: str) -> bool:
            # After a failure the language model is not asked again: its other voters would mostly fail too.
            ruled_out = name in failed or (failed and name not in cast and self.voters[name].uses_llm)
            return not ruled_out and self.voters[name].covers(sentence)

        return next((panel for panel in panels if all(map(available, panel.voters))), None)

    def decide(
        self, sentences: Sequence[Sentence], level: Level, store: Store | None = None
    ) -> list[Verdict]:
        cast: list[dict[str, Ballot]] = [{} for _ in sentences]
        panels: dict[int, Panel | None] = {}
        waiting = list(range(len(sentences)))
        while waiting:
            wanted: dict[str, list[int]] = defaultdict(list)
            for index in waiting:
                panel = panels[index] = self._panel(sentences[index], cast[index])
                for name in panel.voters if panel else ():
                    if name not in cast[index]:
                        wanted[name].append(index)
            for name, indices in wanted.items():
                for index, ballot in zip(
                    indices, self.ballots(name, [sentences[i] for i in indices], store), strict=True
                ):
                    cast[index][name] = ballot
            waiting = sorted({index for indices in wanted.values() for index in indices})

        verdicts = []
        for sentence, own, panel in zip(sentences, cast, panels.values(), strict=True):
            error = (
                "; ".join(f"{name}: {ballot.error}" for name, ballot in own.items() if ballot.error) or None
            )
            if panel is None:
                verdicts.append(Verdict(None, error or "no voter of this system can read it"))
            else:
                verdicts.append(
                    Verdict(panel.judge(sentence, [own[name] for name in panel.voters], level), error)
                )
        return self._corrected(sentences, verdicts, level)

    def _corrected(
        self, sentences: Sequence[Sentence], verdicts: list[Verdict], level: Level
    ) -> list[Verdict]:
        judged = [verdict.judged or [] for verdict in verdicts]
        outcomes = corrected(self.shared.llm_prompter, self.rules, sentences, judged) if self.rules else None
        for index, (sentence, verdict) in enumerate(zip(sentences, verdicts, strict=True)):
            if verdict.judged is not None and sentence.aspects is None:
                kept, error = outcomes[index] if outcomes else (verdict.judged, None)
                verdicts[index] = Verdict(distinct(sentence, kept, level), verdict.error or error)
        return verdicts
