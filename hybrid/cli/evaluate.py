"""`hybrid evaluate`"""

import json
from pathlib import Path
from typing import Annotated

import typer

from hybrid.cli import options


def evaluate(
    predictions: Annotated[Path, typer.Argument(metavar="PRED")],
    gold: Annotated[Path, typer.Argument(metavar="GOLD")],
    task: options.TaskOption = None,
    as_json: Annotated[
        bool, typer.Option("--json", help="One object with the official names, from 0 to 1.")
    ] = False,
    details: Annotated[
        bool,
        typer.Option("--details", help="Add a bootstrap interval, Similar F1 and the calibration error."),
    ] = False,
    against: Annotated[
        Path | None, typer.Option(help="Other predictions for the same gold: is PRED significantly better?")
    ] = None,
    text_column: options.TextColumnOption = None,
    id_column: options.IdColumnOption = None,
    encoding: options.EncodingOption = None,
    sheet: options.SheetOption = None,
) -> None:
    """Score predictions as the official scorer does. The options on reading a file are for GOLD."""
    from hybrid.evaluation.files import compare_files
    from hybrid.evaluation.metrics import oddities, scores
    from hybrid.formats.source import FileOptions

    stated = FileOptions(text_column, id_column, encoding=encoding, sheet=sheet)
    comparison = compare_files(predictions, gold, task, stated)
    figures = scores(comparison.rows, comparison.task)
    if details or against:
        from hybrid.evaluation import details as more

        figures |= more.details(comparison) if details else {}
        figures |= (
            more.against(comparison, compare_files(against, gold, comparison.task, stated)) if against else {}
        )
    for note in comparison.notes + oddities(comparison.rows, comparison.task):
        typer.echo(f"Note: {note}", err=True)
    if as_json:
        print(json.dumps(figures))
    else:
        print(f"Task {comparison.task}, {len(comparison.rows)} rows")
        for name, value in figures.items():
            print(f"{name:<14}{'undefined' if value is None else f'{value:.4f}'}")
