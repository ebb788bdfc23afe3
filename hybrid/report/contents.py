"""One pass over a prediction file, for everything that the page shows."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from hybrid.errors import InputError
from hybrid.evaluation.files import compare_files
from hybrid.formats.labelled import read_labelled
from hybrid.formats.results import read_records
from hybrid.report.breakdown import Breakdown
from hybrid.report.figures import Mention
from hybrid.report.gold import gold_json
from hybrid.report.reviews import Sample, review_json
from hybrid.report.summary import Summary


def gather(predictions: Path, gold: Path | None, by: Sequence[str], reviews: int) -> dict[str, Any]:
    labels = read_labelled(gold) if gold else []
    scored = gold_json(compare_files(predictions, gold), labels) if gold else None

    summary, breakdown, sample = Summary(), Breakdown(by), Sample(reviews)
    for record in read_records(predictions):
        mentions = [Mention.of(opinion) for opinion in record.opinions]
        breakdown.add(record, mentions, summary.add(record, mentions))
        sample.add(record)
    if not summary.statuses:
        raise InputError("there are no rows in this file.", predictions)

    columns = breakdown.finish()
    texts = {row.id: row.text for row in labels}  # official submissions leave the text out
    return {
        "name": predictions.name,
        **summary.to_json(),
        "columns": [column.to_json() for column in columns],
        "reviews": [
            review_json(replace(record, text=record.text or texts.get(str(record.id)) or ""), columns)
            for record in sample.records()
        ],
        "gold": scored,
    }
