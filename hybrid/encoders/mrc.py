"""PromptReader's network."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import torch
from torch import Tensor, nn

from hybrid.encoders.labels import Labels
from hybrid.encoders.syntax import BUCKETS, TAGS
from hybrid.records import POLARITIES

if TYPE_CHECKING:
    from hybrid.voters.prompt_reader import PromptReaderRecipe

_TAG_SIZE, _CONTEXT_SIZE = 32, 96


class Mrc(nn.Module):
    allowed: Tensor

    def __init__(self, encoder: Any, labels: Labels, recipe: "PromptReaderRecipe") -> None:
        super().__init__()
        hidden = encoder.config.hidden_size
        self.encoder = encoder
        self.tag = nn.Embedding(1 + len(TAGS), _TAG_SIZE, padding_idx=0) if recipe.pos else None
        self.context = nn.EmbeddingBag(BUCKETS, _CONTEXT_SIZE, padding_idx=0) if recipe.dependencies else None
        if self.context is not None:
            nn.init.zeros_(self.context.weight)  # so that a context that training never saw adds nothing
        self.edges = nn.Linear(hidden + _TAG_SIZE * recipe.pos + _CONTEXT_SIZE * recipe.dependencies, 2)
        self.feeling = nn.Sequential(nn.Linear(hidden, hidden), nn.ReLU(), nn.Dropout(0.1))
        self.polarity, self.va = nn.Linear(hidden, len(POLARITIES)), nn.Linear(hidden, 2)
        self.category = nn.Linear(hidden, len(labels.categories))
        self.register_buffer("allowed", torch.tensor(labels.allowed()), persistent=False)

    def forward(self, batch: Mapping[str, Tensor]) -> tuple[Tensor, Tensor]:
        """For each query: start and end logits by unit, and the vector at its focus."""
        ids, syntax = batch["ids"], batch["syntax"]
        at, rows = torch.arange(ids.shape[1], device=ids.device), torch.arange(len(ids), device=ids.device)
        segments = (at > batch["shift"]).long() * (getattr(self.encoder.config, "type_vocab_size", 1) > 1)
        mask = at < batch["lengths"][:, None]
        states = self.encoder(input_ids=ids, attention_mask=mask, token_type_ids=segments).last_hidden_state
        features = [states[rows[:, None], batch["first"]].float()]
        if self.tag is not None:
            features.append(self.tag(syntax[..., 0]))
        if self.context is not None:
            features.append(self.context(syntax[..., 1:].flatten(0, 1)).unflatten(0, syntax.shape[:2]))
        return self.edges(torch.cat(features, -1)).float(), states[rows, batch["focus"]].float()

    def labels(self, focused: Tensor, domain_rows: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Category logits, polarity logits and VA, from the sum of each pair's prompts' vectors."""
        vector = self.feeling(focused.sum(1))
        categories = self.category(vector).float().masked_fill(~self.allowed[domain_rows], -1e4)
        return categories, self.polarity(vector).float(), self.va(vector).float() + 6
