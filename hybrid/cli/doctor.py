"""`hybrid doctor`"""

import json
from typing import Annotated

import typer

from hybrid.cli.options import SystemOption

_COLOURS = {"ok": "green", "note": "yellow", "problem": "red"}


def doctor(
    system: SystemOption = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the findings as a JSON list.")] = False,
) -> None:
    """Check the GPU, memory, versions, models and presets, and give the remedy for each problem."""
    from hybrid.deploy.doctor import examine

    findings = list(examine(system))
    if as_json:
        print(json.dumps([finding._asdict() for finding in findings], indent=1))
    else:
        for topic, level, text in findings:
            typer.echo(f"{topic:<9} {typer.style(level.ljust(8), fg=_COLOURS[level])} {text}")
    if any(finding.level == "problem" for finding in findings):
        raise typer.Exit(1)
