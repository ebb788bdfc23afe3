"""`hybrid report`"""

from pathlib import Path
from typing import Annotated

import typer


def report(
    predictions: Annotated[Path, typer.Argument(metavar="PRED", help="What `hybrid predict` wrote.")],
    out: Annotated[Path, typer.Option("--out", "-o", help="The HTML file to write.")] = Path("report.html"),
    gold: Annotated[
        Path | None, typer.Option(help="Labels for the same rows: adds scores and errors.")
    ] = None,
    by: Annotated[
        list[str] | None,
        typer.Option(metavar="COLUMN", help="A column to break down by first. May be given several times."),
    ] = None,
    reviews: Annotated[
        int, typer.Option(min=0, help="The most reviews to put in the page. Its figures cover every row.")
    ] = 5000,
) -> None:
    """Turn predictions into one HTML page that works offline."""
    from hybrid.report.write import write_report

    rows, held = write_report(predictions, out, gold, by or [], reviews)
    typer.echo(f"Wrote {out}: figures for {rows:,} rows, and the text of {held:,}.", err=True)
