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
    """The chosen passages with their gold pairs and gold ratings. A teacher's pairs are only so `likely`."""
    pairs, pair_va, likely, given, given_va = [], [], [], [], []
    own = [examples[passages.owner[passage]] for passage in chosen]
    for row, (passage, example) in enumerate(zip(chosen, own, strict=True)):
        for gold in example.opinions:
            aspect = passages.units(passage, gold.aspect_span)
            if aspect is None or (gold.aspect_span is None and gold.aspect != NULL):
                continue
            va = [np.nan if gold.valence is None else gold.valence, gold.arousal or np.nan]
            if gold.valence is not None and gold.confidence is None:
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
                likely.append(gold.confidence or 1.0)
    return passages.tensors(chosen) | {
        "settings": torch.tensor([labels.setting_rows(example.sentence) for example in own]),
        "has_pairs": torch.tensor([example.task != "1" for example in own]),
        "pairs": torch.tensor(pairs, dtype=torch.long).reshape(-1, 7),
        "pair_va": torch.tensor(pair_va).reshape(-1, 2).clamp(1, 9),
        "likely": torch.tensor(likely),
        "given": torch.tensor(given, dtype=torch.long).reshape(-1, 3),
        "given_va": torch.tensor(given_va).reshape(-1, 2).clamp(1, 9),
    }


def label_losses(categories: Tensor, polarities: Tensor, va: Tensor, gold: Tensor, gold_va: Tensor) -> Tensor:
    """For each gold pair, over the labels that it has. VA pays for Euclidean distance, as cF1 does."""
    distance = ((va - gold_va.nan_to_num()).square().sum(-1) + 1e-3).sqrt()
    return (
        F.cross_entropy(categories, gold[:, 5], reduction="none")
        + F.cross_entropy(polarities, gold[:, 6], reduction="none")
        + distance * ~gold_va[:, 0].isnan()
    )


def _is_gold(terms: Terms, places: Tensor) -> Tensor:
    """Which candidate is which gold term."""
    return (terms.place[:, None] == places).all(-1)


def _chance(matches: Tensor, likely: Tensor) -> Tensor:
    """That each candidate is true, from how likely the gold pairs that it matches are."""
    return (matches * likely).sum(1).clamp(max=1)


def _wanted(logits: Tensor, places: Tensor, likely: Tensor) -> Tensor:
    """One role's target for every span."""
    row, first, last = places.T
    fits = (first >= 0) & (last - first < MAX_WIDTH)
    index = row[fits], (first * MAX_WIDTH + last - first)[fits]
    return torch.zeros_like(logits[..., 0]).index_put_(index, likely[fits], accumulate=True).clamp_(max=1)


class Objective(nn.Module):
    def __init__(self, network: SpanPair, masking: float, mask: int) -> None:
        super().__init__()
        self.network, self.masking, self.mask = network, masking, mask

    def forward(self, **batch: Tensor) -> dict[str, Tensor]:
        with hardware.autocast():
            return {"loss": self._loss(batch) / _ROWS}

    def _loss(self, batch: dict[str, Tensor]) -> Tensor:
        network, gold, likely, given = self.network, batch["pairs"], batch["likely"], batch["given"]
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
        # A task 1 row names its aspects too, but not its opinions.
        named = _wanted(logits, torch.cat([places[0], given]), F.pad(likely, (0, len(given)), value=1))
        wanted = torch.stack([named, _wanted(logits, places[1], likely)], -1)
        counted = (exists[..., None] & F.pad(batch["has_pairs"][:, None, None], (1, 0), value=True)).float()
        loss = F.binary_cross_entropy_with_logits(logits, wanted, counted, reduction="sum")

        aspects, opinions = (network.candidates(units, logits, role, wanted) for role in (0, 1))
        pairs = network.pairs(units, aspects, opinions)
        is_aspect, is_opinion = _is_gold(aspects, places[0]), _is_gold(opinions, places[1])
        matches = is_aspect[pairs.aspect] & is_opinion[pairs.opinion]
        # A link is judged mostly between true terms: the span scores already speak for the rest.
        true_aspect = _chance(is_aspect, likely).masked_fill(aspects.place[:, 1] < 0, 1)
        true_opinion = _chance(is_opinion, likely).masked_fill(opinions.place[:, 1] < 0, 1)
        both = torch.minimum(true_aspect[pairs.aspect], true_opinion[pairs.opinion])
        passage = aspects.place[pairs.aspect, 0]
        weight = (0.1 + 0.9 * both) * batch["has_pairs"][passage]
        linked = _chance(matches, likely) / both.clamp(min=1e-6)
        loss += F.binary_cross_entropy_with_logits(pairs.link, linked, weight, reduction="sum")

        pair, entry = matches.nonzero(as_tuple=True)
        categories = network.category_logits(pairs.vector[pair], batch["settings"][passage[pair], 1])
        polarities = network.polarity(pairs.vector[pair])
        losses = label_losses(categories, polarities, pairs.va[pair], gold[entry], batch["pair_va"][entry])
        loss += (losses * likely[entry]).sum()
        ratings = network.rate(units, given, opinions)
        return loss + _RATING_WEIGHT * (ratings - batch["given_va"]).square().sum()
