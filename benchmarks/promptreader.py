"""PromptReader batched and one query at a time, beside the one-pass reader, on the same sentences.

python benchmarks/promptreader.py PROMPTREADER_SYSTEM READER_SYSTEM FILE [--rows N]
"""

import argparse
import time
from pathlib import Path
from unittest.mock import patch

import hybrid
from hybrid.evaluation.metrics import scores
from hybrid.formats.labelled import read_labelled

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("promptreader")
parser.add_argument("reader")
parser.add_argument("file", type=Path, help="ASTE lines")
parser.add_argument("--rows", type=int, default=100)
arguments = parser.parse_args()

gold = read_labelled(arguments.file)[: arguments.rows]
rows = [hybrid.Row(row.id, row.text, "eng", presplit=True) for row in gold]


def timed(label, system):
    system.predict(rows[:2])
    start = time.perf_counter()
    records = system.predict(rows, task="aste")
    rate = len(rows) / (time.perf_counter() - start)
    f1 = scores(
        [(ours.opinions, theirs.opinions) for ours, theirs in zip(records, gold, strict=True)], "aste"
    )["F1"]
    print(f"{label:36}{rate:7.1f} sentences/s, F1 {100 * f1:.1f}", flush=True)


timed("The one-pass reader", hybrid.load(arguments.reader))
system = hybrid.load(arguments.promptreader)
timed("PromptReader, batched", system)
system.election.voters["promptreader"].network().batch_tokens = 1
timed("PromptReader, one query at a time", system)
with patch("hybrid.encoders.backbone.read_checkpoint", lambda _: None):
    system = hybrid.load(arguments.promptreader)
    system.election.voters["promptreader"].network().batch_tokens = 1
    timed("The same through transformers", system)
