"""How PromptReader is trained."""

import logging
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from hybrid.ballots import Example, Sentence
from hybrid.encoders.labels import Labels
from hybrid.encoders.mrc import Mrc
from hybrid.encoders.mrc_queries import ASPECT, OPINION, Asker, Query, Run
from hybrid.encoders.mrc_reading import MrcReading
from hybrid.encoders.objective import label_losses, targets
from hybrid.encoders.passages import Ints, Passages
from hybrid.encoders.syntax import Word
from hybrid.encoders.training import encoder_of, train_network
from hybrid.evaluation.metrics import Tally, tally
from hybrid.labelled import Split
from hybrid.voters.recipe import Shared
from hybrid_finetune import hardware

if TYPE_CHECKING:
    from hybrid.voters.prompt_reader import PromptReaderRecipe

log = logging.getLogger(__name__)

_EDGE_WEIGHT = 3.0  # of a unit that starts or ends a term, against one that does not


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
        return {"loss": (loss + label_losses(*labels, gold, batch["pair_va"]).sum()) / len(batch["settings"])}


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
    split: Split,
    shared: Shared,
    work: Path,
    out: Path,
) -> None:
    examples, task = [example for example in split.lessons() if example.task != "1"], shared.conventions.task
    if unparsed := sorted({example.sentence.lang for example in examples} - set(recipe.used_parsers)):
        log.info(
            "%s has no parser for %s, and learns without syntax there.", recipe.name, ", ".join(unparsed)
        )
    labels = Labels().extended(examples, shared.taxonomies)
    torch.manual_seed(recipe.schedule.seed)
    network = Mrc(encoder_of(recipe), labels, recipe)
    held_out, reading = [e for e in split.held_out if e.task == task], MrcReading(recipe, network, labels)
    parsers, vocabulary = reading.parsers, reading.vocabulary
    parsed: dict[Sentence, list[Word]] = {}
    askers: dict[Passages, Asker] = {}

    def collate(rows: Sequence[Example], passages: Passages, chosen: Ints) -> dict[str, Any]:
        if passages not in askers:
            parsed.update(parsers.parse([row.sentence for row in rows if row.sentence not in parsed]))
            askers[passages] = Asker(passages, vocabulary, [parsed[row.sentence] for row in rows])
        return _batch(recipe, askers[passages], chosen, targets(rows, passages, chosen, labels))

    def f1() -> float:
        ballots = reading.ballots([example.sentence for example in held_out])
        score = Tally.total(
            tally([v.to_opinion(e.sentence) for v in votes if v.category_score > 0.5], e.opinions, task)
            for e, (votes, _) in zip(held_out, ballots, strict=True)
        ).f1
        log.info("%s: F1 %.2f on held-out rows.", recipe.name, 100 * score)
        return score

    objective = _Objective(network, len(recipe.prompts))
    train_network(
        recipe,
        vocabulary,
        objective,
        collate,
        lambda _: examples,
        labels,
        work,
        out,
        f1 if held_out else None,
    )
