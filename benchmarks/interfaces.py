"""Each command from start to exit, on one row and on many in the six languages, with the starter.

python benchmarks/interfaces.py DATA [--rows N]
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from hybrid.corpora import corpora_of, official_file

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("data", type=Path)
parser.add_argument("--rows", type=int, default=150, help="of each corpus's task 1 test file")
arguments = parser.parse_args()

files = [official_file(arguments.data, corpus, "test", "1") for corpus in corpora_of("all", None)]
texts = [
    json.loads(line)["Text"]
    for path in files
    for line in path.read_bytes().strip().splitlines()[-arguments.rows :]
]
gold = official_file(arguments.data.resolve(), "eng_restaurant", "test")
PYTHON = """import hybrid, json
hybrid.load("starter").predict([json.loads(line)["Text"] for line in open("many.jsonl")])"""


def timed(label, *words):
    start = time.perf_counter()
    done = subprocess.run([sys.executable, *map(str, words)], cwd=scratch, capture_output=True, text=True)
    fault = f"  exit {done.returncode}: {done.stderr[-300:]}" if done.returncode else ""
    print(f"{label:52}{time.perf_counter() - start:7.2f} s{fault}", flush=True)


def command(label, *words):
    timed(label, "-m", "hybrid", *words)


with tempfile.TemporaryDirectory() as scratch:
    for name, some in (("one", texts[:1]), ("many", texts)):
        Path(scratch, f"{name}.jsonl").write_text("".join(json.dumps({"Text": text}) + "\n" for text in some))
    starter = "--system", "starter"
    command("--help", "--help")
    command("evaluate, 1,000 rows", "evaluate", gold, gold)
    command("predict, one row", "predict", "one.jsonl", *starter)
    command(f"predict, {len(texts):,} rows", "predict", "many.jsonl", "-o", "out.jsonl", *starter)
    timed(f"Python, {len(texts):,} rows", "-c", PYTHON)
    ray = "--ray", "local", "--workers", 1
    command(
        f"predict on one Ray worker, {len(texts):,} rows",
        "predict",
        "many.jsonl",
        "-o",
        "ray.jsonl",
        *starter,
        *ray,
    )
    command(f"report, {len(texts):,} rows", "report", "out.jsonl", "-o", "small.html")
    Path(scratch, "large.jsonl").write_bytes(Path(scratch, "out.jsonl").read_bytes() * 100)
    command(f"report, {100 * len(texts):,} rows", "report", "large.jsonl", "-o", "large.html")
