"""Asking the voters that a sentence needs, and no others, and turning their ballots into a verdict."""

import typing
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from hybrid.ballots import Ballot, Sentence, Voter
from hybrid.ensemble.agreement import Agreement
from hybrid.ensemble.candidates import Judged, Level, distinct
from hybrid.ensemble.cascade import Cascade
from hybrid.ensemble.panels import Ensemble, Panel
from hybrid.ensemble.rules import Rule, corrected
from hybrid.store import Asked, Store
from hybrid.voters.prompted import LlmVoter, vote_together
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
    early_stop: bool = False

    def _cast(self, asked: Sequence[Asked]) -> list[Ballot]:
        voters = [self.voters[name] for name, _ in asked]
        sentences = [sentence for _, sentence in asked]
        if isinstance(voters[0], LlmVoter):
            return vote_together(typing.cast(list[LlmVoter], voters), sentences)
        return voters[0].vote(sentences)

    def ballots(self, asked: Sequence[Asked], store: Store | None) -> list[Ballot]:
        """Without the implicit terms that the sentence's corpus does not label.

        The language model's voters are asked together, as their prompts share a start that it can cache.
        """
        rounds: dict[str, list[int]] = defaultdict(list)
        for index, (name, _) in enumerate(asked):
            rounds["" if isinstance(self.voters[name], LlmVoter) else name].append(index)
        cast: dict[int, Ballot] = {}
        for indices in rounds.values():
            some = [asked[index] for index in indices]
            cast.update(
                zip(
                    indices,
                    store.vote(some, self._cast) if store is not None else self._cast(some),
                    strict=True,
                )
            )
        allows = self.shared.conventions.allows
        return [
            cast[index]
            if sentence.aspects is not None
            else Ballot(
                tuple(v for v in cast[index].votes if allows(sentence.corpus, v.aspect, v.opinion)),
                cast[index].error,
            )
            for index, (_, sentence) in enumerate(asked)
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
            # After a failure the language model's stand-ins are not asked: they would mostly fail too.
            stand_in = failed and name not in cast and name not in panels[0].voters
            ruled_out = name in failed or (stand_in and self.voters[name].uses_llm)
            return not ruled_out and self.voters[name].covers(sentence)

        panel = next((panel for panel in panels if all(map(available, panel.voters))), None)
        if self.early_stop and isinstance(panel, Agreement) and sentence.aspects is None:
            return panel.quorum(sentence, cast, any(r.corpus in (None, sentence.corpus) for r in self.rules))
        return panel

    def decide(
        self, sentences: Sequence[Sentence], level: Level, store: Store | None = None
    ) -> list[Verdict]:
        cast: list[dict[str, Ballot]] = [{} for _ in sentences]
        panels: dict[int, Panel | None] = {}
        waiting = list(range(len(sentences)))
        while waiting:
            panels |= {index: self._panel(sentences[index], cast[index]) for index in waiting}
            wanted = [
                (index, name)
                for index in waiting
                if (panel := panels[index])
                for name in panel.voters
                if name not in cast[index]
            ]
            ballots = self.ballots([(name, sentences[index]) for index, name in wanted], store)
            for (index, name), ballot in zip(wanted, ballots, strict=True):
                cast[index][name] = ballot
            waiting = list(dict.fromkeys(index for index, _ in wanted))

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
