"""The one-pass reader's network: score every span as aspect and as opinion, then judge the likely pairs."""

from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from hybrid.encoders.labels import Labels
from hybrid.records import POLARITIES

MAX_WIDTH = 20  # units in a term
_TOP = 12  # terms of each role in a passage's pair table
_UNLIKELY = -4.0  # a span below this logit (p = 0.018) joins no pair
_DISTANCES = 17
_NEVER = -1e4


class Units(NamedTuple):
    vectors: Tensor  # passage, unit, feature
    sums: Tensor  # running sums of the vectors, for the mean of any run
    whole: Tensor  # the encoder's first token
    setting: Tensor  # language, domain and labelling style


class Terms(NamedTuple):
    place: Tensor  # passage, first unit, last unit; the units are -1 for an implicit term
    logit: Tensor
    vector: Tensor


class Pairs(NamedTuple):
    aspect: Tensor  # an index into the aspects' Terms
    opinion: Tensor
    vector: Tensor
    link: Tensor
    va: Tensor


class SpanPair(nn.Module):
    part_index: Tensor
    allowed: Tensor

    def __init__(self, encoder: Any, labels: Labels, size: int) -> None:
        super().__init__()
        hidden = encoder.config.hidden_size
        embedded = encoder.get_input_embeddings().embedding_dim
        self.encoder = encoder
        self.unit = nn.Linear(2 * hidden, size)
        self.character = nn.Sequential(nn.LayerNorm(embedded), nn.Linear(embedded, size))
        self.flag = nn.Embedding(4, size)
        self.setting = nn.Embedding(len(labels.settings), size)
        self.lstm = nn.ModuleList(nn.LSTM(size, size // 2, batch_first=True) for _ in range(2))
        self.edges = nn.Linear(size, 2 * size)
        self.width = nn.Embedding(MAX_WIDTH, size)
        self.span = nn.Linear(size, 2)
        self.explicit = nn.ModuleList(nn.Linear(3 * size, size) for _ in range(2))
        self.implicit = nn.ModuleList(nn.Linear(hidden, size) for _ in range(2))
        self.distance = nn.Embedding(2 * _DISTANCES + 1, size)
        self.pair = nn.Sequential(
            nn.Linear(4 * size, size), nn.GELU(), nn.Dropout(0.1), nn.Linear(size, size), nn.GELU()
        )
        self.link, self.va = nn.Linear(size, 1), nn.Linear(size, 2)
        self.polarity = nn.Linear(size, len(POLARITIES))
        self.category, self.part = nn.Linear(size, len(labels.categories)), nn.Linear(size, len(labels.parts))
        self.rating = nn.Sequential(nn.Linear(2 * size, size), nn.GELU(), nn.Linear(size, 2))
        self.drop = nn.Dropout(0.15)
        for table in (self.flag, self.setting, self.width, self.distance):
            nn.init.normal_(table.weight, std=0.1)
        nn.init.constant_(self.span.bias, -5.0)
        parts = [[labels.parts.index(part) for part in labels.split(name)] for name in labels.categories]
        self.register_buffer("part_index", torch.tensor(parts).T, persistent=False)
        self.register_buffer("allowed", torch.tensor(labels.allowed()), persistent=False)

    def encode(self, batch: dict[str, Tensor]) -> Tensor:
        ids = batch["ids"]
        mask = torch.arange(ids.shape[1], device=ids.device) < batch["lengths"][:, None]
        states: Tensor = self.encoder(input_ids=ids, attention_mask=mask).last_hidden_state
        return states

    def units(self, states: Tensor, batch: dict[str, Tensor]) -> Units:
        rows = torch.arange(len(states), device=states.device)[:, None]
        setting = self.setting(batch["settings"]).sum(1)
        ends = torch.cat([states[rows, batch["first"]], states[rows, batch["last"]]], -1)
        character = self.character(self.encoder.get_input_embeddings()(batch["characters"]).float())
        vectors = self.unit(self.drop(ends)) + 0.3 * character + self.flag(batch["flags"]) + setting[:, None]
        # Reversing each passage within its own length keeps padding out of the backward pass,
        # and is much faster than a packed bidirectional LSTM.
        mirror = (batch["sizes"][:, None] - 1 - torch.arange(vectors.shape[1], device=rows.device)).clamp(
            min=0
        )
        ahead, back = self.lstm[0](vectors)[0], self.lstm[1](vectors[rows, mirror])[0][rows, mirror]
        vectors = self.drop(vectors + torch.cat([ahead, back], -1))
        return Units(vectors, F.pad(vectors.cumsum(1), (0, 0, 1, 0)), states[:, 0].float(), setting)

    def span_logits(self, units: Units, sizes: Tensor) -> tuple[Tensor, Tensor]:
        """Logits by passage, first unit x width, and role; and which of those spans exist."""
        begin, end = self.edges(units.vectors).chunk(2, -1)
        passages, length, _ = begin.shape
        logits = begin.new_full((passages, length, MAX_WIDTH, 2), _NEVER, dtype=torch.float32)
        for width, shift in enumerate(self.width.weight[:length].to(begin.dtype)):
            inner = begin[:, : length - width] + end[:, width:] + shift
            logits[:, : length - width, width] = self.span(F.gelu(inner))
        last = torch.arange(length, device=sizes.device)[:, None] + torch.arange(
            MAX_WIDTH, device=sizes.device
        )
        exists = (last < sizes[:, None, None]).flatten(1)
        return logits.flatten(1, 2).masked_fill(~exists[..., None], _NEVER), exists

    def candidates(self, units: Units, logits: Tensor, role: int, gold: Tensor | None = None) -> Terms:
        """Each passage's likely terms and its implicit one. Training adds the gold and the nearest misses."""
        own = logits[..., role].detach()
        ranked, index = (own if gold is None else own + 100 * gold[..., role]).topk(_TOP, dim=1)
        keep = ranked > _UNLIKELY
        if gold is not None:
            keep[:, :4] = ranked[:, :4] > _NEVER
        passage, slot = keep.nonzero(as_tuple=True)
        index = index[passage, slot]
        first = index // MAX_WIDTH
        everyone = torch.arange(len(own), device=own.device)
        implicit = F.pad(everyone[:, None], (0, 2), value=-1)
        place = torch.cat([torch.stack([passage, first, first + index % MAX_WIDTH], 1), implicit])
        logit = F.pad(own[passage, index], (0, len(own)), value=-_NEVER)
        return Terms(place, logit, self.term_vectors(units, place, role))

    def term_vectors(self, units: Units, place: Tensor, role: int) -> Tensor:
        passage, first, last = place.T
        mean = (units.sums[passage, last + 1] - units.sums[passage, first]) / (last + 1 - first)[:, None]
        explicit = self.explicit[role](
            torch.cat([units.vectors[passage, first], units.vectors[passage, last], mean], -1)
        )
        implicit = self.implicit[role](units.whole) + units.setting
        return torch.where(first[:, None] < 0, implicit[passage], explicit)

    def pairs(self, units: Units, aspects: Terms, opinions: Terms) -> Pairs:
        a, o = (aspects.place[:, :1] == opinions.place[:, 0]).nonzero(as_tuple=True)
        passage, a_first, a_last = aspects.place[a].T
        _, o_first, o_last = opinions.place[o].T
        explicit = (a_first >= 0) & (o_first >= 0)
        low, high = torch.minimum(a_last, o_last) + 1, torch.maximum(a_first, o_first)
        gap = high - low
        between = (units.sums[passage, high] - units.sums[passage, low]) / gap.clamp(min=1)[:, None]
        bucket = (2.5 * (gap + 2).clamp(min=1).log2()).long().clamp(max=_DISTANCES - 1)
        bucket = torch.where(explicit, bucket + _DISTANCES * (o_first > a_first), 2 * _DISTANCES)
        context = between * (explicit & (gap > 0))[:, None] + self.distance(bucket) + units.setting[passage]
        aspect, opinion = aspects.vector[a], opinions.vector[o]
        vector = self.pair(torch.cat([aspect, opinion, aspect * opinion, context], -1))
        return Pairs(a, o, vector, self.link(vector)[:, 0].float(), self.va(vector).float() + 6)

    def category_logits(self, vector: Tensor, domain_rows: Tensor) -> Tensor:
        """Entity, attribute and joint logits add up, so that a rare category learns from its relatives."""
        logits: Tensor = self.category(vector).float() + self.part(vector).float()[:, self.part_index].sum(1)
        return logits.masked_fill(~self.allowed[domain_rows], _NEVER)

    def rate(self, units: Units, given: Tensor, opinions: Terms) -> Tensor:
        """VA for given aspects: their likely opinions' VA, weighted by that likelihood, and a correction."""
        aspects = Terms(given, given[:, 0], self.term_vectors(units, given, 0))
        pairs = self.pairs(units, aspects, opinions)
        weight = (opinions.logit[pairs.opinion].sigmoid() * pairs.link.detach().sigmoid() + 1e-4)[:, None]
        weighted = weight * torch.cat([torch.ones_like(weight), pairs.va, pairs.vector], -1)
        totals = weighted.new_zeros(len(given), weighted.shape[1]).index_add(0, pairs.aspect, weighted)
        mean = totals[:, 1:] / totals[:, :1]
        rating: Tensor = mean[:, :2] + self.rating(torch.cat([aspects.vector, mean[:, 2:]], -1)).float()
        return rating
