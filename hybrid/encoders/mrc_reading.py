"""Running a trained PromptReader: each step's queries are batched across all sentences."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
import torch
from torch import Tensor

from hybrid.ballots import Ballot, Sentence
from hybrid.encoders.backbone import batch_tokens
from hybrid.encoders.heads import PairScores, cast_votes
from hybrid.encoders.labels import Labels
from hybrid.encoders.mrc import Mrc
from hybrid.encoders.mrc_queries import ASPECT, Asker, Query, Run
from hybrid.encoders.passages import Passages
from hybrid.encoders.span_pair import MAX_WIDTH
from hybrid.encoders.syntax import Parsers
from hybrid_finetune import hardware
from hybrid_finetune.batching import by_length

if TYPE_CHECKING:
    from hybrid.voters.prompt_reader import PromptReaderRecipe

Pair = tuple[int, Run, Run]  # passage, aspect, opinion
_MOST_TERMS = 12  # that one query may find


def terms_of(edges: Sequence[Sequence[float]]) -> dict[Run, float]:
    """Each likely end, with the likeliest start since the term before. The probability is sqrt(start x end)."""
    terms, start = {}, None
    for unit, (begins, ends) in enumerate(edges):
        if begins > 0.5 and (start is None or unit - start >= MAX_WIDTH or begins > edges[start][0]):
            start = unit
        if ends > 0.5 and start is not None:
            if unit - start < MAX_WIDTH:
                terms[start, unit] = math.sqrt(edges[start][0] * ends)
            start = None
    return dict(sorted(terms.items(), key=lambda term: -term[1])[:_MOST_TERMS])


def merge_rounds(found: dict[Pair, list[float]], rounds: int, least: float) -> dict[Pair, float]:
    """A pair that every round found is kept; any other needs a probability of at least `least`."""
    return {
        pair: max(scores) for pair, scores in found.items() if len(scores) == rounds or max(scores) >= least
    }


class MrcReading:
    def __init__(self, recipe: "PromptReaderRecipe", network: Mrc, labels: Labels) -> None:
        self._recipe, self._network, self._labels = recipe, network, labels
        self.parsers = Parsers(recipe.used_parsers)
        self.vocabulary = recipe.vocabulary()
        self.batch_tokens = batch_tokens()

    def _ask(self, asker: Asker, queries: Sequence[Query]) -> list[tuple[dict[Run, float], Tensor]]:
        answers, distinct = {}, list(dict.fromkeys(queries))
        lengths = [int(asker.passages.lengths[query.passage]) + len(query.text) // 4 for query in distinct]
        for chosen in by_length(lengths, self.batch_tokens):
            asked = [distinct[index] for index in chosen]
            batch = {name: tensor.to(hardware.device()) for name, tensor in asker.batch(asked).items()}
            logits, focused = self._network(batch)
            for query, edges, size, vector in zip(
                asked, logits.sigmoid().tolist(), batch["sizes"].tolist(), focused, strict=True
            ):
                answers[query] = terms_of(edges[:size]), vector
        return [answers[query] for query in queries]

    def _pairs(self, asker: Asker) -> dict[Pair, float]:
        roles = self._recipe.first_roles
        starts = [(passage, role) for passage in asker.passages.sizes.nonzero()[0].tolist() for role in roles]
        firsts = [
            (passage, role, term, score)
            for (passage, role), (terms, _) in zip(
                starts, self._ask(asker, [asker.every(*s) for s in starts]), strict=True
            )
            for term, score in terms.items()
        ]
        found: dict[Pair, list[float]] = {}
        seconds = self._ask(asker, [asker.partners(passage, role, term) for passage, role, term, _ in firsts])
        for (passage, role, term, score), (partners, _) in zip(firsts, seconds, strict=True):
            for partner, theirs in partners.items():
                pair = (passage, term, partner) if role == ASPECT else (passage, partner, term)
                found.setdefault(pair, []).append(score * theirs)
        return merge_rounds(found, len(roles), self._recipe.one_round_threshold)

    @torch.inference_mode()
    def ballots(self, sentences: Sequence[Sentence]) -> list[Ballot]:
        if not sentences:
            return []
        passages, parsed = Passages(sentences, self.vocabulary), self.parsers.parse(sentences)
        asker = Asker(passages, self.vocabulary, [parsed[sentence] for sentence in sentences])
        found = []
        if pairs := self._pairs(asker):
            prompts = [asker.cloze(p, prompt, a, o) for p, a, o in pairs for prompt in self._recipe.prompts]
            focused = torch.stack([vector for _, vector in self._ask(asker, prompts)]).unflatten(
                0, (len(pairs), -1)
            )
            domains = [
                self._labels.setting_rows(sentences[passages.owner[passage]])[1] for passage, _, _ in pairs
            ]
            categories, polarities, va = self._network.labels(
                focused, torch.tensor(domains, device=focused.device)
            )
            place = torch.tensor([[passage, *aspect, *opinion] for passage, aspect, opinion in pairs])
            # The merge has already decided for these pairs, so each scores above one half.
            scores = (1 + torch.tensor(list(pairs.values()))) / 2
            found.append(
                PairScores.of(np.arange(len(passages.sizes)), place, scores, categories, va, polarities)
            )
        return [Ballot(tuple(votes)) for votes in cast_votes(found, passages, self._labels, len(sentences))]
