"""PromptReader's network, and how it is trained."""

import logging
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from hybrid.ballots import Example, Sentence
from hybrid.encoders.labels import Labels
from hybrid.encoders.mrc_queries import ASPECT, OPINION, Asker, Query, Run
from hybrid.encoders.objective import label_loss, targets
from hybrid.encoders.passages import Ints, Passages, Vocabulary
from hybrid.encoders.syntax import BUCKETS, TAGS, Parsers, Word
from hybrid.encoders.training import train_network
from hybrid.records import POLARITIES
from hybrid.taxonomy import Taxonomy
from hybrid_finetune import hardware
from hybrid_finetune.encoder import trainable_encoder

if TYPE_CHECKING:
    from hybrid.voters.prompt_reader import PromptReaderRecipe

log = logging.getLogger(__name__)

_TAG_SIZE, _CONTEXT_SIZE = 32, 96
_EDGE_WEIGHT = 3.0  # of a unit that starts or ends a term, against one that does not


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


class _Objective(nn.Module):
    def __init__(self, network: Mrc, prompts: int) -> None:
        super().__init__()
        self.network, self.prompts = network, prompts

    def forward(self, **batch: Tensor) -> dict[str, Tensor]:
        wanted, gold = batch["edges"], batch["pairs"]
        with hardware.autocast():
            logits, focused = self.network(batch)
            focused = focused[len(wanted) :].reshape(len(gold), self.prompts, focused.shape[1])
            labels = self.network.labels(focused, batch["settings"][gold[:, 0], 1])
        exists = torch.arange(wanted.shape[1], device=wanted.device) < batch["sizes"][: len(wanted), None]
        weight = exists[..., None] * (1 + (_EDGE_WEIGHT - 1) * wanted)
        loss = F.binary_cross_entropy_with_logits(logits[: len(wanted)], wanted, weight, reduction="sum")
        return {"loss": (loss + label_loss(*labels, gold, batch["pair_va"])) / len(batch["settings"])}


def _batch(recipe: "PromptReaderRecipe", asker: Asker, chosen: Ints, gold: dict[str, Any]) -> dict[str, Any]:
    """Every query of both rounds with all of its answers, and then the gold pairs' prompts."""
    explicit = (gold["pairs"][:, [1, 3]] >= 0).all(1)
    pairs = [(int(chosen[row]), ((a, b), (c, d))) for row, a, b, c, d in gold["pairs"][explicit, :5].tolist()]
    answers: dict[tuple[Query, Run | None], list[Run]] = {
        (asker.every(passage, role), None): [] for passage in chosen.tolist() for role in recipe.first_roles
    }
    for passage, terms in pairs:
        for role in recipe.first_roles:
            answers[asker.every(passage, role), None].append(terms[role])
            answers.setdefault((asker.partners(passage, role, terms[role]), terms[role]), []).append(
                terms[1 - role]
            )
    prompts = [
        asker.cloze(p, prompt, terms[ASPECT], terms[OPINION])
        for p, terms in pairs
        for prompt in recipe.prompts
    ]
    batch = asker.batch([query for query, _ in answers] + prompts)
    edges = torch.zeros(len(answers), batch["first"].shape[1], 2)
    for row, runs in enumerate(answers.values()):
        for first, last in runs:
            edges[row, first, 0] = edges[row, last, 1] = 1
    own = {
        "pairs": gold["pairs"][explicit],
        "pair_va": gold["pair_va"][explicit],
        "settings": gold["settings"],
    }
    return batch | own | {"edges": edges}


def train_prompt_reader(
    recipe: "PromptReaderRecipe",
    examples: Sequence[Example],
    taxonomies: Mapping[str, Taxonomy],
    work: Path,
    out: Path,
) -> None:
    if unparsed := sorted({example.sentence.lang for example in examples} - set(recipe.used_parsers)):
        log.info(
            "%s has no parser for %s, and learns without syntax there.", recipe.name, ", ".join(unparsed)
        )
    labels, parsers = Labels().extended(examples, taxonomies), Parsers(recipe.used_parsers)
    vocabulary = Vocabulary(recipe.base(), recipe.window)
    parsed: dict[Sentence, list[Word]] = {}
    askers: dict[Passages, Asker] = {}

    def collate(rows: Sequence[Example], passages: Passages, chosen: Ints) -> dict[str, Any]:
        if passages not in askers:
            parsed.update(parsers.parse([row.sentence for row in rows if row.sentence not in parsed]))
            askers[passages] = Asker(passages, vocabulary, [parsed[row.sentence] for row in rows])
        return _batch(recipe, askers[passages], chosen, targets(rows, passages, chosen, labels))

    torch.manual_seed(recipe.schedule.seed)
    network = Mrc(trainable_encoder(recipe.base(), recipe.schedule.lora_rank), labels, recipe)
    train_network(recipe, _Objective(network, len(recipe.prompts)), collate, examples, labels, work, out)
