"""The `reader` preset's forward and backward pass on a CPU, beside transformers with peft, on the same batches.

python benchmarks/reader_training.py DATA [--steps N]
"""

import argparse
import random
import time
from pathlib import Path
from unittest.mock import patch

from hybrid.config import load_config
from hybrid.corpora import corpora_of
from hybrid.encoders.labels import Labels
from hybrid.encoders.objective import Objective, targets
from hybrid.encoders.passages import Passages
from hybrid.encoders.span_pair import SpanPair
from hybrid.encoders.training import encoder_of
from hybrid.training.material import official

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("data", type=Path)
parser.add_argument("--steps", type=int, default=8)
arguments = parser.parse_args()

material, rng = official(arguments.data, corpora_of("all", None), joint=True), random.Random(0)
recipe, rows = load_config("reader").voters[0], rng.sample(material.split.train, 3000)
labels, vocabulary = Labels().extended(rows, material.taxonomies), recipe.vocabulary()
passages = Passages([row.sentence for row in rows], vocabulary)
batches = passages.batches(recipe.schedule.batch_tokens, rng)[: arguments.steps + 1]

with patch("hybrid_finetune.encoder.read_checkpoint", lambda _: None):
    encoders = {"transformers and peft": encoder_of(recipe)}
for label, encoder in (encoders | {"ours": encoder_of(recipe)}).items():
    objective, times = (
        Objective(SpanPair(encoder, labels, recipe.size), recipe.masking, vocabulary.mask).train(),
        [],
    )
    for batch in batches:
        start = time.perf_counter()
        objective(**targets(rows, passages, batch, labels))["loss"].backward()
        times.append(time.perf_counter() - start)
    tokens = sum(passages.lengths[batch].sum() for batch in batches[1:])
    print(f"{label:24}{tokens / sum(times[1:]):7.0f} tokens/s")
