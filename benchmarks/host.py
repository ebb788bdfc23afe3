"""The most rows a second that one process could feed a GPU: `predict`, with the network's outputs replayed.

python benchmarks/host.py FILE [--rows N]

Reading, routing, tokenising, batching, decoding, merging and writing all run. FILE is a TSV file.
"""

import argparse
import random
import statistics
import tempfile
import time
from pathlib import Path
from unittest.mock import patch

import hybrid
from hybrid.ballots import Ballot
from hybrid.batch.run import Run
from hybrid.encoders import reading
from hybrid.encoders.heads import cast_votes
from hybrid.encoders.passages import Passages
from hybrid.formats.reviews import open_reviews
from hybrid.formats.source import FileOptions

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("file", type=Path)
parser.add_argument("--rows", type=int, default=2000)
arguments = parser.parse_args()
system, outputs = hybrid.load("starter"), {}


def recorded(found, passages, labels, sentences):
    outputs[tuple(passages.texts)] = found
    return cast_votes(found, passages, labels, sentences)


def replayed(self, sentences):
    passages = Passages(sentences, self.vocabulary)
    for batch in passages.batches(32768):
        passages.tensors(batch)
    found = outputs[tuple(passages.texts)]
    return [Ballot(tuple(own)) for own in cast_votes(found, passages, self.labels, len(sentences))]


def predict(source):
    start, out = time.process_time(), source.with_suffix(".jsonl")
    with open_reviews(source, FileOptions()) as reviews:
        Run(system, reviews, system.task, reviews.survey().rows).to_file(out)
    return arguments.rows / (time.process_time() - start), out.read_bytes()


with tempfile.TemporaryDirectory() as scratch:
    header, *lines = arguments.file.read_bytes().splitlines()
    source = Path(scratch, "reviews.tsv")
    source.write_bytes(b"\n".join([header, *random.Random(0).sample(lines, arguments.rows)]))
    with patch.object(reading, "cast_votes", recorded):
        _, records = predict(source)
    with patch.object(reading.Reading, "ballots", replayed):
        rates, replays = zip(*(predict(source) for _ in range(5)), strict=True)
    assert set(replays) == {records}
    print(f"{statistics.median(rates):,.0f} rows a CPU second outside the network")
