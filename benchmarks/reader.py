"""`hybrid predict`, file to file, beside its bare backbone at its best in plain torch, on the same sentences.

python benchmarks/reader.py DATA [--system DIR] [--rows N]
"""

import argparse
import json
import tempfile
import time
from pathlib import Path
from unittest.mock import patch

import torch
from transformers import AutoModel, AutoTokenizer

import hybrid
from hybrid.cli.main import app
from hybrid.corpora import corpora_of, official_file
from hybrid_finetune import hardware

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("data", type=Path)
parser.add_argument("--system", default="starter")
parser.add_argument("--rows", type=int, default=125, help="of each corpus's task 1 test file")
arguments = parser.parse_args()

files = [official_file(arguments.data, corpus, "test", "1") for corpus in corpora_of("all", None)]
texts = [
    json.loads(line)["Text"] for path in files for line in path.read_bytes().split(b"\n")[: arguments.rows]
]
texts = list(dict.fromkeys(texts))


def timed(run):
    wall, cpu = time.perf_counter(), time.process_time()
    run()
    return time.perf_counter() - wall, time.process_time() - cpu


def report(label, seconds):
    print(
        f"{label:44}{len(texts) / seconds[0]:8.1f} sentences/s {len(texts) / seconds[1]:8.1f} a CPU second",
        flush=True,
    )


system = hybrid.load(arguments.system)
system.predict(texts[::50])
base = system.manifest.config.voters[0].base()
tokenizer = AutoTokenizer.from_pretrained(base)
backbone = AutoModel.from_pretrained(base, dtype=hardware.dtype()).to(hardware.device())
ids = sorted(tokenizer(texts, truncation=True).input_ids, key=len)
print(
    f"{len(texts)} sentences, {sum(map(len, ids)) / len(ids):.0f} tokens each, "
    f"{hardware.dtype()}, {torch.get_num_threads()} threads"
)
for size in (16, 32, 64) if hardware.device().type == "cpu" else (256, 1024):
    batches = [
        tokenizer.pad({"input_ids": ids[at : at + size]}, return_tensors="pt")
        for at in range(0, len(ids), size)
    ]
    with torch.inference_mode():
        backbone(**batches[0].to(backbone.device))
        seconds = timed(
            lambda b=batches: [backbone(**batch.to(backbone.device))[0][0, 0, 0].item() for batch in b]
        )
    report(f"bare backbone, sorted batches of {size}", seconds)

voter, inside = next(iter(system.election.voters.values())), []
vote = voter.vote


def timed_vote(sentences):
    ballots = []
    inside.append(timed(lambda: ballots.extend(vote(sentences)))[1])
    return ballots


voter.vote = timed_vote
with (
    tempfile.TemporaryDirectory() as scratch,
    patch("hybrid.system.System", lambda *_, **__: system),
):
    source = Path(scratch, "reviews.jsonl")
    source.write_text("".join(json.dumps({"Text": text}) + "\n" for text in texts))
    command = ["predict", str(source), "-o", f"{scratch}/out.jsonl", "--system", arguments.system]
    seconds = timed(lambda: app(command, standalone_mode=False))
report("hybrid predict, detecting language and domain", seconds)
print(
    f"Reading, splitting, routing, merging and writing add {seconds[1] / sum(inside) - 1:.1%} to the model's time."
)
