"""A system's scores on the official files, through the command line.

python benchmarks/accuracy.py DATA [--system DIR] [--split test] [--tasks 3 2 1] [--out FOLDER]
"""

import argparse
import statistics
import tempfile
from pathlib import Path

from hybrid.cli.main import app
from hybrid.corpora import official_file
from hybrid.evaluation.details import calibration_error, details
from hybrid.evaluation.files import compare_files
from hybrid.evaluation.metrics import scores
from hybrid.manifest import find_system, read_manifest

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("data", type=Path)
parser.add_argument("--system", default="starter")
parser.add_argument("--split", default="test")
parser.add_argument("--tasks", nargs="+", default=["3", "2", "1"])
parser.add_argument("--out", type=Path, help="keep the predictions here")
arguments = parser.parse_args()

with tempfile.TemporaryDirectory() as scratch:
    for task in arguments.tasks:
        headlines, rows = [], []
        for corpus in read_manifest(find_system(arguments.system)).conventions.implicit:
            gold = official_file(arguments.data, corpus, arguments.split, task)
            out = (arguments.out or Path(scratch)) / f"pred_{gold.name}"
            if not out.exists():
                app(
                    ["predict", str(gold), "-o", str(out), "--system", arguments.system],
                    standalone_mode=False,
                )
            comparison = compare_files(out, gold, task)
            figures = scores(comparison.rows, task) | ({} if task == "1" else details(comparison))
            print(
                f"task {task} {corpus:15}",
                *(f"{name} {value:.4f}" for name, value in figures.items()),
                flush=True,
            )
            headlines.append(next(iter(figures.values())))
            rows += comparison.rows
        calibration = "" if task == "1" else f", ECE over all rows {calibration_error(rows, task):.4f}"
        print(f"task {task} mean {statistics.mean(headlines):.4f}{calibration}", flush=True)
