"""Training a network on an encoder, from the bare encoder or from a reader that is already trained."""

import json
import math
import random
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import torch
from safetensors.torch import load_file, save_file

from hybrid.ballots import Example
from hybrid.curriculum import epoch, replayed
from hybrid.encoders.labels import Labels
from hybrid.encoders.objective import Objective, targets
from hybrid.encoders.passages import Ints, Passages, Vocabulary
from hybrid.encoders.span_pair import SpanPair
from hybrid.errors import InputError
from hybrid.labelled import Split
from hybrid.taxonomy import Taxonomy
from hybrid.voters.reader import LABELS, WEIGHTS, read_labels
from hybrid_data import STARTER
from hybrid_finetune import hardware
from hybrid_finetune.encoder import trainable_encoder
from hybrid_finetune.loop import fit, trained_weights

if TYPE_CHECKING:
    from hybrid.voters.reader import EncoderRecipe, ReaderRecipe

Collate = Callable[[Sequence[Example], Passages, Ints], dict[str, Any]]


def encoder_of(recipe: "EncoderRecipe") -> Any:
    layers = json.loads((recipe.base() / "config.json").read_bytes()).get("num_hidden_layers", math.inf)
    if recipe.schedule.frozen_layers >= layers:
        raise InputError(f"{recipe.name}: frozen_layers must be below the encoder's {layers} layers.")
    return trainable_encoder(recipe.base(), recipe.schedule)


def train_network(
    recipe: "EncoderRecipe",
    vocabulary: Vocabulary,
    objective: torch.nn.Module,
    collate: Collate,
    draw: Callable[[random.Random], Sequence[Example]],
    labels: Labels,
    work: Path,
    out: Path,
    score: Callable[[], float] | None = None,
) -> None:
    """Train `objective.network` on freshly drawn epochs, and write its trained weights and labels to `out`.

    `score` chooses among the later half of the epochs: before that the learning rate is still too high.
    """
    schedule = recipe.schedule
    rng = random.Random(schedule.seed)
    plan: list[tuple[list[Example], Passages, Ints]] = []
    ends: list[int] = []
    epochs = schedule.epochs
    while len(ends) < epochs:
        rows = epoch(draw(rng), rng, blanks=recipe.blanks)
        passages = Passages([row.sentence for row in rows], vocabulary)
        plan += [(rows, passages, batch) for batch in passages.batches(schedule.batch_tokens, rng)]
        ends.append(len(plan))
        epochs = schedule.epochs_for(int(passages.lengths.sum()))
    fit(
        objective,
        plan,
        lambda batch: collate(*batch),
        schedule,
        work,
        name=recipe.name,
        is_head=lambda key: not key.startswith("network.encoder."),
        score=score,
        score_after=ends[len(ends) // 2 :],
    )
    if hardware.is_first_process():
        out.mkdir(parents=True, exist_ok=True)
        weights = trained_weights(objective.get_submodule("network"))
        save_file({name: weight.half() for name, weight in weights.items()}, out / WEIGHTS)
        (out / LABELS).write_text(labels.model_dump_json(), encoding="utf-8")


def _inherit(network: SpanPair, folder: Path) -> None:
    """Rows for new languages, domains and categories stay fresh."""
    try:
        with torch.no_grad():
            for name, weight in load_file(folder / WEIGHTS).items():
                network.get_parameter(name)[: len(weight)] = weight
    except (AttributeError, RuntimeError):
        raise InputError(
            "this reader has another model, size, lora_rank or frozen_layers than the config. "
            "Match them, or remove start_from.",
            folder,
        ) from None


def _blend(out: Path, parent: Path, share: float) -> None:
    """Weights on the way between a reader and its continuation often beat both ends."""
    weights = load_file(out / WEIGHTS)
    for name, old in load_file(parent / WEIGHTS).items():
        inherited = weights[name][: len(old)]
        inherited.copy_(share * old.float() + (1 - share) * inherited.float())
    save_file(weights, out / WEIGHTS)


def train_reader(
    recipe: "ReaderRecipe",
    split: Split,
    taxonomies: Mapping[str, Taxonomy],
    work: Path,
    out: Path,
) -> None:
    examples, parent = [*split.lessons(), *split.taught], None
    if recipe.start_from:
        parent = STARTER / "voters" / "reader" if recipe.start_from == "starter" else Path(recipe.start_from)
    labels = (read_labels(parent) if parent else Labels()).extended(examples, taxonomies)
    torch.manual_seed(recipe.schedule.seed)
    network = SpanPair(encoder_of(recipe), labels, recipe.size)
    if parent:
        _inherit(network, parent)
    vocabulary = recipe.vocabulary()
    objective = Objective(network, recipe.masking, vocabulary.mask or vocabulary.pad)
    draw = partial(replayed, split, recipe.replay)
    train_network(recipe, vocabulary, objective, partial(targets, labels=labels), draw, labels, work, out)
    if parent and recipe.keep and hardware.is_first_process():
        _blend(out, parent, recipe.keep)
