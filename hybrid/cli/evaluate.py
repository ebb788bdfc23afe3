"""`hybrid evaluate`"""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from hybrid.cli import options
from hybrid.errors import InputError

if TYPE_CHECKING:
    from hybrid.formats.source import FileOptions

Figures = Mapping[str, float | None]


def _scored(
    predictions: Path,
    gold: Path,
    task: str | None,
    stated: "FileOptions",
    details: bool,
    against: Path | None,
) -> tuple[str, dict[str, float | None]]:
    from hybrid.evaluation.files import compare_files
    from hybrid.evaluation.metrics import oddities, scores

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
    return f"Task {comparison.task}, {len(comparison.rows)} rows", figures


def _text(title: str, figures: Figures) -> str:
    def shown(name: str, value: float | None) -> str:
        return (
            "undefined"
            if value is None
            else f"{value:{'' if name in ('Rows', 'Items', 'Ratings') else '.4f'}}"
        )

    return "\n".join([title, *(f"{name:<14}{shown(name, value)}" for name, value in figures.items())])


def evaluate(
    files: Annotated[list[Path], typer.Argument(metavar="PRED GOLD")],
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
    agreement: Annotated[
        bool,
        typer.Option("--agreement", help="The files are several people's labels: how far do they agree?"),
    ] = False,
    rating_sheet: Annotated[
        Path | None, typer.Option(help="Write opinions of PRED to this .xlsx or .csv, for people to rate.")
    ] = None,
    rows: Annotated[int, typer.Option(min=1, help="How many opinions a rating sheet has.")] = 200,
    ratings: Annotated[
        bool, typer.Option("--ratings", help="The files are filled-in rating sheets, one a rater.")
    ] = False,
    text_column: options.TextColumnOption = None,
    id_column: options.IdColumnOption = None,
    encoding: options.EncodingOption = None,
    sheet: options.SheetOption = None,
) -> None:
    """Score predictions as the official scorer does. The options on reading a file are for GOLD."""
    from hybrid.formats.source import FileOptions

    stated = FileOptions(text_column, id_column, encoding=encoding, sheet=sheet)
    if sum(map(bool, (agreement, rating_sheet, ratings, details or against))) > 1:
        raise InputError(
            "--agreement, --rating-sheet and --ratings go alone, without --details or --against."
        )
    if (agreement or ratings) and len({file.resolve() for file in files}) < max(len(files), 1 + agreement):
        raise InputError("Give each person's file once; --agreement needs two or more.")
    if rating_sheet:
        from hybrid.formats.rating_sheets import write_sheet

        if len(files) != 1:
            raise InputError("--rating-sheet takes one file: the predictions.")
        count = write_sheet(files[0], rating_sheet, rows)
        typer.echo(f"Wrote {count} opinions to {rating_sheet}. Give each rater a copy.", err=True)
    elif agreement:
        from hybrid.evaluation.raters import label_agreement

        table = label_agreement(files, task, stated)
        print(json.dumps(table) if as_json else "\n\n".join(_text(*part) for part in table.items()))
    else:
        if ratings:
            from hybrid.evaluation.raters import rating_figures

            title, figures = f"Sheets: {len(files)}", rating_figures(files, stated)
        elif len(files) == 2:
            title, figures = _scored(files[0], files[1], task, stated, details, against)
        else:
            raise InputError("Give two files: hybrid evaluate PRED GOLD.")
        print(json.dumps(figures) if as_json else _text(title, figures))
