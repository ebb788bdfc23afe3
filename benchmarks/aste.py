"""ASTE, AOPE and AESC F1 on test files, training on each set alone.

python benchmarks/aste.py DATA CONFIG OUT [--sets 15res ...] [--epochs N]

DATA holds SET/{train,dev,test}_triplets.txt. A system that is already in OUT is not trained again.
"""

import argparse
import statistics
from pathlib import Path

from hybrid.cli.main import app
from hybrid.evaluation.details import details
from hybrid.evaluation.files import compare_files
from hybrid.evaluation.metrics import scores

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("data", type=Path)
parser.add_argument("config", type=Path)
parser.add_argument("out", type=Path)
parser.add_argument("--sets", nargs="+", default=["14lap", "14res", "15res", "16res"])
parser.add_argument("--epochs")
arguments = parser.parse_args()


def hybrid(*words):
    app(list(map(str, words)), standalone_mode=False)


found = {task: [] for task in ("aste", "aope", "aesc")}
for name in arguments.sets:
    train, dev, test = (arguments.data / name / f"{part}_triplets.txt" for part in ("train", "dev", "test"))
    system = arguments.out / f"{arguments.config.stem}-{name}"
    corpus = ["--lang", "eng", "--domain", "laptop" if name.endswith("lap") else "restaurant"]
    if not system.exists():
        recipe = ["--config", arguments.config, *(["--epochs", arguments.epochs] if arguments.epochs else [])]
        hybrid(
            "finetune", "--train", train, "--dev", dev, *corpus, *recipe, "--from-scratch", "--out", system
        )
    if not (predictions := system.with_suffix(".jsonl")).exists():
        hybrid("predict", test, "-o", predictions, "--system", system, *corpus)
    for task, figures in found.items():
        figures.append(100 * scores(compare_files(predictions, test, task).rows, task)["F1"])
    more = details(compare_files(predictions, test, "aste"))
    print(
        f"{system.name}:",
        *(f"{task} {figures[-1]:.2f}" for task, figures in found.items()),
        f"(aste {100 * more['F1_low']:.1f} to {100 * more['F1_high']:.1f})",
    )
print("mean:", *(f"{task} {statistics.mean(figures):.2f}" for task, figures in found.items()))
