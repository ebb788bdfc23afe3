"""A system's scores on the official files, beside those of its parts.

python benchmarks/accuracy.py DATA [--system DIR] [--split test] [--tasks 3 2 1] [--out FOLDER] [--budget SHARE]

The parts are the ensemble without its rules, and each reader or asked voter alone, under its own fitted cut.
"""

import argparse
import statistics
import tempfile
from collections import Counter, defaultdict
from dataclasses import replace
from pathlib import Path

import hybrid
from hybrid.corpora import official_file
from hybrid.evaluation.details import calibration_error, details
from hybrid.evaluation.files import compare_files
from hybrid.evaluation.metrics import scores
from hybrid.formats.json_files import json_line
from hybrid.formats.reviews import open_reviews
from hybrid.formats.source import FileOptions
from hybrid.labelled import digest
from hybrid.manifest import VOTERS, checksums
from hybrid.store import BallotStore

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("data", type=Path)
parser.add_argument("--system", default="starter")
parser.add_argument("--split", default="test")
parser.add_argument("--tasks", nargs="+", default=["3", "2", "1"])
parser.add_argument("--out", type=Path, help="keep the ballots and the predictions here")
parser.add_argument("--budget", type=float, help="of a cascade")
arguments = parser.parse_args()
system = hybrid.load(arguments.system, llm_budget=arguments.budget)
whole = system.election


class Ballots:
    """A reader's are stored by its weights, so that they serve every system that reuses it."""

    def __init__(self, path):
        self.asked = Counter()
        self.others = BallotStore(path, system.fingerprint, retry=False)
        self.readers = {
            name: BallotStore(path, digest(checksums(sorted((system.folder / VOTERS / name).iterdir()))))
            for name, voter in whole.voters.items()
            if not voter.uses_llm
        }

    def vote(self, asked, cast):
        self.asked.update(name for name, _ in asked if system.election is whole)
        return self.readers.get(asked[0][0], self.others).vote(asked, cast)


def parts(corpus, task):
    panels = whole.ensemble.for_corpus(corpus)
    if task != "1" and whole.rules:
        yield "no rules", replace(whole, rules=())
    for panel in panels[1:] if task != "1" else ():
        name, *others = panel.voters
        if not others and (name in panels[0].voters or not whole.voters[name].uses_llm):
            alone = whole.ensemble.model_copy(update={"panels": {"*": (panel,)}})
            yield name, replace(whole, ensemble=alone, cascade=None, rules=())
    yield "system", whole


with system, tempfile.TemporaryDirectory() as scratch:
    folder = arguments.out or Path(scratch)
    folder.mkdir(parents=True, exist_ok=True)
    store = Ballots(folder / "ballots.sqlite")
    for task in arguments.tasks:
        headlines, everything = defaultdict(list), []
        for corpus in system.manifest.conventions.implicit:
            gold = official_file(arguments.data, corpus, arguments.split, task)
            with open_reviews(gold, FileOptions()) as reviews:
                rows, out = list(reviews), folder / f"pred_{gold.name}"
            here = {}
            for name, system.election in parts(corpus, task):
                records = system.predict(rows, task=task, store=store)
                out.write_bytes(b"".join(json_line(record.to_json()) for record in records))
                comparison = compare_files(out, gold, task)
                figures = scores(comparison.rows, task)
                here[name] = next(iter(figures.values()))
                headlines[name].append(here[name])
            print(
                f"task {task} {corpus:15}",
                *(f"{name} {value:.4f};" for name, value in here.items()),
                *(
                    f"{name} {value:.4f}"
                    for name, value in ({} if task == "1" else details(comparison)).items()
                ),
                flush=True,
            )
            everything += comparison.rows
        means = (f"{name} {statistics.mean(own):.4f} on {len(own)};" for name, own in headlines.items())
        calibration = "" if task == "1" else f"ECE over all rows {calibration_error(everything, task):.4f}"
        print(f"task {task} mean", *means, calibration, flush=True)
    print("Sentences that the system asked each voter about:", dict(store.asked))
