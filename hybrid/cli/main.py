"""The `hybrid` command. Each subcommand imports what it needs when it runs, so that --help answers at once."""

import logging
import os
import sys

import typer

from hybrid.cli import ablate, bench, bundle, data, doctor, evaluate, export, finetune, predict, report, serve
from hybrid.errors import InputError
from hybrid_serving.engine import EngineError

app = typer.Typer(
    help="Opinions from customer reviews, on your own machines.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
app.command()(finetune.finetune)
app.command()(predict.predict)
app.command()(serve.serve)
app.command()(report.report)
app.command()(evaluate.evaluate)
app.command()(export.export)
app.command()(doctor.doctor)
app.command()(bundle.bundle)
app.command()(ablate.ablate)
app.command()(bench.bench)
app.add_typer(data.app, name="data")


def main() -> None:
    os.environ.setdefault("TRANSFORMERS_VERBOSITY", "error")
    if not sys.stderr.isatty():
        os.environ.setdefault("HF_HUB_DISABLE_PROGRESS_BARS", "1")
    notes = logging.getLogger("hybrid")
    notes.setLevel(logging.INFO)
    notes.addHandler(logging.StreamHandler())
    notes.propagate = False
    try:
        app(prog_name="hybrid")
    except (InputError, EngineError, OSError, FloatingPointError) as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(2 if isinstance(error, InputError) else 1)
