"""Running a trained one-pass reader over sentences."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from hybrid.ballots import Ballot, Sentence, Vote
from hybrid.encoders.backbone import batch_tokens, restore
from hybrid.encoders.heads import PairScores, cast_votes
from hybrid.encoders.labels import Labels
from hybrid.encoders.passages import Ints, Passages, Vocabulary
from hybrid.encoders.span_pair import SpanPair, Terms, Units
from hybrid.text.align import Aligner
from hybrid_finetune import hardware

_FLOOR = 0.02  # pairs below this are of no use even to an ensemble


class Reading:
    def __init__(self, base: Path, weights: Path, labels: Labels, size: int, vocabulary: Vocabulary) -> None:
        self.labels, self.vocabulary = labels, vocabulary
        self.network = restore(base, weights, lambda encoder: SpanPair(encoder, labels, size))
        self._device = hardware.device()

    @torch.inference_mode()
    def ballots(self, sentences: Sequence[Sentence]) -> list[Ballot]:
        if not sentences:
            return []
        passages = Passages(sentences, self.vocabulary)
        settings = np.array([self.labels.setting_rows(sentence) for sentence in sentences])[passages.owner]
        given, asked = _given(sentences, passages)
        ratings = np.full((len(given), 2), 5.0)  # text without a word is neither good nor bad
        found = []
        for chosen in passages.batches(batch_tokens()):
            batch = passages.tensors(chosen) | {"settings": torch.from_numpy(settings[chosen])}
            batch = {name: tensor.to(self._device) for name, tensor in batch.items()}
            with hardware.autocast():
                units = self.network.units(self.network.encode(batch), batch)
            # On a CPU these small products stay in fp32: in bf16 their rounding would vary with the batch.
            with hardware.autocast(self._device.type != "cpu"):
                logits, _ = self.network.span_logits(units, batch["sizes"])
                aspects, opinions = (self.network.candidates(units, logits, role) for role in (0, 1))
                found.append(self._pairs(units, aspects, opinions, batch["settings"], chosen))
                here, row = (given[:, :1] == chosen).nonzero()
                if len(here):
                    places = torch.from_numpy(np.column_stack([row, given[here, 1:]])).to(self._device)
                    ratings[here] = self.network.rate(units, places, opinions).clamp(1, 9).cpu().numpy()
        votes = cast_votes(found, passages, self.labels, len(sentences))
        rated = iter(ratings.tolist())
        for index, spans in asked.items():
            votes[index] = [Vote(span, None, None, *next(rated)) for span in spans]
        return [Ballot(tuple(own)) for own in votes]

    def _pairs(
        self, units: Units, aspects: Terms, opinions: Terms, settings: Tensor, chosen: Ints
    ) -> PairScores:
        pairs = self.network.pairs(units, aspects, opinions)
        score = (
            aspects.logit[pairs.aspect].sigmoid()
            * opinions.logit[pairs.opinion].sigmoid()
            * pairs.link.sigmoid()
        )
        keep = (score > _FLOOR).nonzero()[:, 0]
        aspect, opinion, vector = (
            aspects.place[pairs.aspect[keep]],
            opinions.place[pairs.opinion[keep]],
            pairs.vector[keep],
        )
        categories = self.network.category_logits(vector, settings[aspect[:, 0], 1])
        place = torch.cat([aspect, opinion[:, 1:]], 1)
        return PairScores.of(
            chosen, place, score[keep], categories, pairs.va[keep], self.network.polarity(vector)
        )


def _given(
    sentences: Sequence[Sentence], passages: Passages
) -> tuple[Ints, dict[int, list[tuple[int, int] | None]]]:
    """Each given aspect's passage and units. One that is not in the text is rated by its sentence as a whole."""
    given, asked = [], {}
    for index, sentence in enumerate(sentences):
        if sentence.aspects is not None:
            own = range(*np.searchsorted(passages.owner, [index, index + 1]))
            asked[index] = Aligner(sentence.text, sentence.lang).mentions(sentence.aspects)
            for span in asked[index]:
                places = ([passage, *units] for passage in own if (units := passages.units(passage, span)))
                given.append(next(places, [own[0], -1, -1]))
    return np.array(given, dtype=np.int64).reshape(-1, 3), asked
