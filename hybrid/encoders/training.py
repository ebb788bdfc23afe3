"""Training a one-pass reader, from a bare encoder or from a reader that is already trained."""

import random
from collections.abc import Mapping, Sequence
from pathlib import Path

import torch
from safetensors.torch import save_file

from hybrid.ballots import Example
from hybrid.encoders.curriculum import epoch
from hybrid.encoders.labels import Labels
from hybrid.encoders.objective import Objective, targets
from hybrid.encoders.passages import Passages, Vocabulary
from hybrid.encoders.span_pair import SpanPair
from hybrid_finetune.batching import by_length
from hybrid_finetune.loop import fit, trained_weights
from hybrid_finetune.settings import Schedule


def inherit(network: SpanPair, weights: Mapping[str, torch.Tensor]) -> None:
    """Start from another reader's weights. Rows for new languages, domains and categories stay fresh."""
    with torch.no_grad():
        for name, weight in weights.items():
            network.get_parameter(name)[: len(weight)] = weight


def train(
    network: SpanPair,
    vocabulary: Vocabulary,
    labels: Labels,
    examples: Sequence[Example],
    schedule: Schedule,
    work: Path,
    *,
    name: str,
    blanks: bool,
) -> None:
    rng = random.Random(schedule.seed)
    plan: list[tuple[list[Example], Passages, list[int]]] = []
    done, epochs = 0, schedule.epochs
    while done < epochs:
        rows = epoch(examples, rng, blanks=blanks)
        passages = Passages([row.sentence for row in rows], vocabulary)
        readable = passages.sizes.nonzero()[0]
        batches = by_length(passages.lengths[readable].tolist(), schedule.batch_tokens, rng)
        plan += [(rows, passages, readable[batch].tolist()) for batch in batches]
        done, epochs = done + 1, schedule.epochs_for(int(passages.lengths.sum()))
    fit(
        Objective(network),
        plan,
        lambda batch: targets(*batch, labels),
        schedule,
        work,
        name=name,
        is_head=lambda key: not key.startswith("network.encoder."),
    )


def save(network: SpanPair, path: Path) -> None:
    save_file({name: weight.half() for name, weight in trained_weights(network).items()}, path)
