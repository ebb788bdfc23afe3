"""`hybrid bench`"""

import json
import statistics
import time
from collections.abc import Callable
from itertools import islice
from pathlib import Path
from typing import Annotated

import typer

from hybrid.cli import options
from hybrid.errors import InputError
from hybrid_data import SAMPLE

_LONE_REQUESTS = 15


def _seconds(run: Callable[[], object]) -> float:
    start = time.perf_counter()
    run()
    return time.perf_counter() - start


def bench(
    path: Annotated[
        Path | None, typer.Argument(metavar="[INPUT]", help="Reviews to time on. By default the sample.")
    ] = None,
    system: options.SystemOption = None,
    lang: options.LangOption = None,
    domain: options.DomainOption = None,
    text_column: options.TextColumnOption = None,
    llm_budget: options.LlmBudgetOption = None,
    rows: Annotated[int, typer.Option(min=1, help="The most rows to read.")] = 1000,
    as_json: Annotated[bool, typer.Option("--json")] = False,
) -> None:
    """Time a system on this machine: start-up, a batch, and a lone review."""
    start = time.perf_counter()
    import hybrid
    from hybrid.formats.reviews import open_reviews
    from hybrid.formats.source import FileOptions

    with open_reviews(path or SAMPLE / "reviews.csv", FileOptions(text_column), lang, domain) as reviews:
        # A repeated text is read once, and would flatter the rate.
        batch = list({row.text: row for row in islice(reviews, rows)}.values())
    with hybrid.load(system, llm_budget=llm_budget) as loaded:
        loaded.start()
        loaded.predict(batch[:1])
        figures = {"seconds_to_first_prediction": time.perf_counter() - start}
        routes = {row.text: loaded.router.route(row, loaded.task, None, None) for row in batch}
        if not (batch := [row for row in batch if routes[row.text].pieces]):
            raise InputError("there is no row here that this system can read.", path)
        sentences = len({piece.sentence for route in routes.values() for piece in route.pieces})
        before = loaded.usage.copy()
        seconds = _seconds(lambda: loaded.predict(batch))
        figures |= {
            "rows": len(batch),
            "rows_per_second": len(batch) / seconds,
            "sentences_per_second": sentences / seconds,
        }
        figures |= {
            f"{kind}_tokens_per_sentence": (n - before[kind]) / sentences for kind, n in loaded.usage.items()
        }
        lone = [_seconds(lambda row=row: loaded.predict([row])) for row in batch[:_LONE_REQUESTS]]  # type: ignore[misc]
        figures["median_ms_for_one_row"] = 1000 * statistics.median(lone)
    rounded = {name: round(value, 2) for name, value in figures.items()}
    print(
        json.dumps(rounded)
        if as_json
        else "\n".join(f"{n.replace('_', ' '):32}{v:10,}" for n, v in rounded.items())
    )
