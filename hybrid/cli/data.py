"""`hybrid data`"""

from typing import Annotated

import typer

app = typer.Typer(help="The official corpora.", no_args_is_help=True, rich_markup_mode=None)


@app.command()
def fetch(
    source: Annotated[
        str | None,
        typer.Option("--from", metavar="DIR", help="A copy of task-dataset/track_a, in place of GitHub."),
    ] = None,
) -> None:
    """Bring the corpora, at a pinned commit and checksummed, into your cache, and print its folder."""
    from hybrid import corpora

    folder = corpora.fetch(source)
    typer.echo(corpora.TERMS, err=True)
    print(folder)
