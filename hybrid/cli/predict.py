"""`hybrid predict`"""

import logging
import sys
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from hybrid.cli import options
from hybrid.errors import InputError

if TYPE_CHECKING:
    from hybrid.batch.run import Run, Summary

log = logging.getLogger(__name__)


def predict(
    path: Annotated[Path, typer.Argument(metavar="INPUT", help="A file, a folder, or - for standard input.")],
    out: Annotated[
        Path | None,
        typer.Option(
            "--out", "-o", help="Its extension picks the format: .jsonl .json .csv .tsv .xlsx .parquet .txt"
        ),
    ] = None,
    system: options.SystemOption = None,
    lang: options.LangOption = None,
    domain: options.DomainOption = None,
    task: options.TaskOption = None,
    text_column: options.TextColumnOption = None,
    id_column: options.IdColumnOption = None,
    format: Annotated[
        str | None, typer.Option(help="The input's: jsonl, json, csv, tsv, xlsx, parquet, text or aste.")
    ] = None,
    encoding: options.EncodingOption = None,
    sheet: options.SheetOption = None,
    table: Annotated[
        bool | None,
        typer.Option("--table/--jsonl", help="What to print with no -o. By default a table on a terminal."),
    ] = None,
    taxonomy: options.TaxonomyOption = None,
    engine: Annotated[
        str | None, typer.Option(help="What runs the language model: auto, server, offline or transformers.")
    ] = None,
    vllm_url: options.VllmUrlOption = None,
    llm_budget: options.LlmBudgetOption = None,
    chunk_rows: Annotated[int, typer.Option(min=1, help="Rows that are read, and saved, together.")] = 1000,
    ray: Annotated[
        str | None,
        typer.Option(metavar="ADDRESS|local", help="Read on a Ray cluster, or on one started here."),
    ] = None,
    workers: Annotated[
        int | None, typer.Option(min=1, help="With --ray: copies of the system. By default, as many as fit.")
    ] = None,
    worker_gpus: Annotated[
        float | None, typer.Option(min=0, help="With --ray: GPUs for each. By default 1, if there are any.")
    ] = None,
) -> None:
    """Find the opinions in a file of reviews. With -o, the same command resumes an interrupted run."""
    from hybrid.formats.reviews import open_reviews
    from hybrid.formats.source import FileOptions
    from hybrid.formats.writers import writer_for

    out = None if str(out) == "-" else out
    if (table and out) or (ray and not out):
        raise InputError("--table prints, so it goes without -o; --ray needs -o.")
    if not ray and (workers, worker_gpus) != (None, None):
        raise InputError("--workers and --worker-gpus go with --ray.")
    if out:
        _check_output(out, Path("/dev/stdin") if str(path) == "-" else path)
        writer_for(out, None)
    described = None
    if taxonomy:
        from hybrid.taxonomy import read_taxonomy

        described = read_taxonomy(taxonomy)
        domain = domain or described.domain
    stated = FileOptions(text_column, id_column, format, encoding, sheet)
    with open_reviews(path, stated, lang, domain) as reviews:
        survey = reviews.survey()
        from hybrid.batch.run import Run
        from hybrid.manifest import find_system
        from hybrid.system import System

        served = {name: value for name, value in (("engine", engine), ("url", vllm_url)) if value}
        folder = find_system(system)
        load = partial(System, folder.resolve(), taxonomy=described, engine=served, llm_budget=llm_budget)
        with load() as loaded:
            if served and loaded.llm is None:
                log.warning("This system has no language model, so --engine and --vllm-url change nothing.")
            loaded.router.check(lang, domain)
            run = Run(loaded, reviews, loaded.checked_task(task or survey.task), survey.rows, chunk_rows)
            if out and ray:
                from hybrid.batch.ray import Cluster

                cluster = Cluster(ray, load, loaded.fingerprint, run.task, workers, worker_gpus)
                summary = run.to_file(out, cluster)
            elif out:
                summary = run.to_file(out)
            else:
                summary = _print(run, sys.stdout.isatty() if table is None else table)
    _conclude(summary, out)


def _check_output(out: Path, path: Path) -> None:
    if out.exists() and not out.is_file():
        raise InputError("this is not a file. Give -o a file's name, such as opinions.jsonl.", out)
    if out.exists() and path.exists() and out.samefile(path):
        raise InputError("this is the input. Give -o another name.", out)
    if path.is_dir() and out.resolve().is_relative_to(path.resolve()):
        raise InputError(
            "this is in the input's folder, and would be read as input. Write it elsewhere.", out
        )


def _print(run: "Run", as_table: bool) -> "Summary":
    if as_table:
        from rich.console import Console

        from hybrid.formats.terminal import print_table

        sys.stdout.reconfigure(encoding="utf-8")  # type: ignore[union-attr]
        console = Console(width=None if sys.stdout.isatty() else 120)
        return run.to_stream(lambda lines: print_table(lines.splitlines(), run.task, console))

    def write(lines: bytes) -> None:
        sys.stdout.buffer.write(lines)
        sys.stdout.buffer.flush()

    return run.to_stream(write)


def _conclude(summary: "Summary", out: Path | None) -> None:
    from hybrid.formats.terminal import printable

    notes = [f"{summary} They are in {out}." if out else str(summary)]
    if summary.error:
        notes.append(f"The first error is on {printable(summary.error)}")
    if summary.retry and out:
        notes.append(f"A voter failed on {summary.retry:,} of them. The same command tries those again.")
    typer.echo("\n".join(notes), err=True)
    if summary.counts["failed"]:
        raise typer.Exit(1)
