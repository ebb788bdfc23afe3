"""`hybrid export`"""

from pathlib import Path
from typing import Annotated

import typer

from hybrid.cli.options import TaxonomyOption


def export(
    predictions: Annotated[Path, typer.Argument(metavar="PRED", help="What `hybrid predict` wrote.")],
    out: Annotated[
        Path, typer.Option("--out", "-o", help="A spreadsheet (.xlsx, .csv), or Label Studio tasks (.json).")
    ],
    rows: Annotated[int, typer.Option(min=1, help="How many reviews to export.")] = 200,
    taxonomy: TaxonomyOption = None,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace an earlier export.")] = False,
) -> None:
    """Export the least certain rows, to correct and train on."""
    from hybrid.labelling.choice import certainty
    from hybrid.labelling.export import export_rows, outputs

    choice = export_rows(predictions, out, rows, taxonomy, overwrite)
    if unranked := sum(certainty(record) is None for record in choice.doubtful):
        typer.echo(f"Note: {unranked:,} of these rows have no Confidence, and were drawn by lot.", err=True)
    typer.echo(
        f"Wrote {' and '.join(map(str, outputs(out)))}: {len(choice.records()):,} of {choice.rows:,} rows, "
        f"{len(choice.empty):,} of them without opinions.\n"
        "Correct them, and give the result to `hybrid finetune --train`.",
        err=True,
    )
