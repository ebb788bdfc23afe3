"""What the one-pass reader learns from a batch: each row trains the heads that it has labels for."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from hybrid.ballots import Example
from hybrid.encoders.labels import Labels
from hybrid.encoders.passages import Ints, Passages
from hybrid.encoders.span_pair import MAX_WIDTH, SpanPair, Terms
from hybrid.records import NULL, POLARITIES
from hybrid_finetune import hardware

_UNLABELLED = -100
_ROWS = 32  # the loss is a sum over a batch, scaled as if it had this many rows
_RATING_WEIGHT = 0.3


def targets(examples: Sequence[Example], passages: Passages, chosen: Ints, labels: Labels) -> dict[str, Any]:
    """The chosen passages with their gold pairs and gold ratings."""
    pairs, pair_va, given, given_va = [], [], [], []
    own = [examples[passages.owner[passage]] for passage in chosen]
    for row, (passage, example) in enumerate(zip(chosen, own, strict=True)):
        for gold in example.opinions:
            aspect = passages.units(passage, gold.aspect_span)
            if aspect is None or (gold.aspect_span is None and gold.aspect != NULL):
                continue
            va = [np.nan if gold.valence is None else gold.valence, gold.arousal or np.nan]
            if gold.valence is not None:
                given.append([row, *aspect])
                given_va.append(va)
            opinion = passages.units(passage, gold.opinion_span)
            if opinion is None or (gold.opinion_span is None and gold.opinion != NULL):
                continue
            if max(aspect[1] - aspect[0], opinion[1] - opinion[0]) < MAX_WIDTH:
                known = gold.category in labels.domains.get(example.sentence.domain, ())
                category = labels.categories.index(gold.category) if known else _UNLABELLED
                polarity = POLARITIES.index(gold.polarity) if gold.polarity else _UNLABELLED
                pairs.append([row, *aspect, *opinion, category, polarity])
                pair_va.append(va)
    return passages.tensors(chosen) | {
        "settings": torch.tensor([labels.setting_rows(example.sentence) for example in own]),
        "has_pairs": torch.tensor([example.task != "1" for example in own]),
        "pairs": torch.tensor(pairs, dtype=torch.long).reshape(-1, 7),
        "pair_va": torch.tensor(pair_va).reshape(-1, 2).clamp(1, 9),
        "given": torch.tensor(given, dtype=torch.long).reshape(-1, 3),
        "given_va": torch.tensor(given_va).reshape(-1, 2).clamp(1, 9),
    }


def label_loss(categories: Tensor, polarities: Tensor, va: Tensor, gold: Tensor, gold_va: Tensor) -> Tensor:
    """For gold pairs, over the labels that each has. VA pays for Euclidean distance, as cF1 does."""
    rated = ~gold_va[:, 0].isnan()
    return (
        F.cross_entropy(categories, gold[:, 5], reduction="sum")
        + F.cross_entropy(polarities, gold[:, 6], reduction="sum")
        + ((va[rated] - gold_va[rated]).square().sum(-1) + 1e-3).sqrt().sum()
    )


def _is_gold(terms: Terms, places: Tensor) -> Tensor:
    """Which candidate is which gold term."""
    return (terms.place[:, None] == places).all(-1)


class Objective(nn.Module):
    def __init__(self, network: SpanPair, masking: float, mask: int) -> None:
        super().__init__()
        self.network, self.masking, self.mask = network, masking, mask

    def forward(self, **batch: Tensor) -> dict[str, Tensor]:
        with hardware.autocast():
            return {"loss": self._loss(batch) / _ROWS}

    def _loss(self, batch: dict[str, Tensor]) -> Tensor:
        network, gold = self.network, batch["pairs"]
        places = gold[:, [0, 1, 2]], gold[:, [0, 3, 4]]
        # Hiding the language or the domain now and then teaches it to read ones that it has not met.
        hidden = torch.rand(batch["settings"].shape, device=gold.device) < 0.05
        hidden[:, 2] = False
        # Hiding words makes it read their context, where it would learn the training terms by heart.
        masked = torch.rand(batch["ids"].shape, device=gold.device) < self.masking
        masked[:, 0] = False
        states = network.encode(batch | {"ids": batch["ids"].masked_fill(masked, self.mask)})
        units = network.units(states, batch | {"settings": batch["settings"] * ~hidden})

        logits, exists = network.span_logits(units, batch["sizes"])
        wanted = torch.zeros_like(logits)
        for role, place in enumerate(places):
            row, first, last = place[place[:, 1] >= 0].T
            wanted[row, first * MAX_WIDTH + last - first, role] = 1
        # A task 1 row names its aspects too, but not its opinions.
        row, first, last = batch["given"].T
        rated = (first >= 0) & (last - first < MAX_WIDTH)
        wanted[row[rated], (first * MAX_WIDTH + last - first)[rated], 0] = 1
        counted = (exists[..., None] & F.pad(batch["has_pairs"][:, None, None], (1, 0), value=True)).float()
        loss = F.binary_cross_entropy_with_logits(logits, wanted, counted, reduction="sum")

        aspects, opinions = (network.candidates(units, logits, role, wanted) for role in (0, 1))
        pairs = network.pairs(units, aspects, opinions)
        is_aspect, is_opinion = _is_gold(aspects, places[0]), _is_gold(opinions, places[1])
        matches = is_aspect[pairs.aspect] & is_opinion[pairs.opinion]
        # A link is judged mostly between true terms: the span scores already speak for the rest.
        true_aspect = (is_aspect.any(1) | (aspects.place[:, 1] < 0))[pairs.aspect]
        true_opinion = (is_opinion.any(1) | (opinions.place[:, 1] < 0))[pairs.opinion]
        passage = aspects.place[pairs.aspect, 0]
        weight = (0.1 + 0.9 * (true_aspect & true_opinion)) * batch["has_pairs"][passage]
        loss += F.binary_cross_entropy_with_logits(
            pairs.link, matches.any(1).float(), weight, reduction="sum"
        )

        pair, entry = matches.nonzero(as_tuple=True)
        categories = network.category_logits(pairs.vector[pair], batch["settings"][passage[pair], 1])
        polarities = network.polarity(pairs.vector[pair])
        loss += label_loss(categories, polarities, pairs.va[pair], gold[entry], batch["pair_va"][entry])
        ratings = network.rate(units, batch["given"], opinions)
        return loss + _RATING_WEIGHT * (ratings - batch["given_va"]).square().sum()
