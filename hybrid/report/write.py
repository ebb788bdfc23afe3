"""From a prediction file to a report."""

from collections.abc import Sequence
from pathlib import Path

from hybrid.errors import InputError
from hybrid.report.contents import gather
from hybrid.report.html import render
from hybrid.report.output import check_output, draft_of


def write_report(
    predictions: Path, out: Path, gold: Path | None, by: Sequence[str], reviews: int
) -> tuple[int, int]:
    """Returns the number of rows that the report counts, and the number whose text it holds."""
    check_output(out, (predictions, gold))
    if out.suffix.lower() not in (".html", ".htm"):
        raise InputError("a report is a web page. Give -o a name that ends in .html.", out)
    contents = gather(predictions, gold, by, reviews)
    with draft_of(out) as draft:
        draft.write_bytes(render(contents))
    return contents["rows"], len(contents["reviews"])
