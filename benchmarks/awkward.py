"""A system on awkward reviews, and on factual sentences that it has not learnt from. Both are model-written.

python benchmarks/awkward.py [SYSTEM]
"""

import csv
import json
import sys
from collections import Counter
from pathlib import Path

import hybrid

HERE = Path(__file__).parent
system = hybrid.load(sys.argv[1] if len(sys.argv) > 1 else "starter")


def predict(rows):
    return system.predict(
        [hybrid.Row(n, row["Text"], row["Lang"], row["Domain"]) for n, row in enumerate(rows)]
    )


cases = [json.loads(line) for line in (HERE.parent / "tests/cases/reviews.jsonl").read_bytes().splitlines()]
missed = [
    (case["ID"], wanted["aspect"])
    for case, record in zip(cases, predict(cases), strict=True)
    for wanted in case["Expect"]
    if (wanted["aspect"], wanted["polarity"]) not in {(o.aspect, o.polarity) for o in record.opinions}
]
expected = sum(len(case["Expect"]) for case in cases)
print(f"Expected aspects found with their polarity: {expected - len(missed)} of {expected}; missed {missed}")

with (HERE / "factual_check.tsv").open(encoding="utf-8", newline="") as file:
    records = predict(list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE)))
invented = Counter(record.lang for record in records if record.status != "empty")
print(
    f"Factual sentences that came back empty: {len(records) - invented.total()} of {len(records)}; not {dict(invented)}"
)
