"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

SystemOption = Annotated[
    str | None,
    typer.Option(
        "--system",
        metavar="DIR",
        help="A system's folder, or `starter`. By default HYBRID_SYSTEM, the one under systems/, or the starter.",
    ),
]
LangOption = Annotated[
    str | None, typer.Option("--lang", help="eng, jpn, rus, tat, ukr or zho; two letters do too.")
]
DomainOption = Annotated[str | None, typer.Option("--domain", help="restaurant, laptop, hotel, or your own.")]
TaskOption = Annotated[
    str | None,
    typer.Option(
        "--task", help="3 quadruplets, 2 triplets, 1 VA for given aspects; aste, aope or aesc with polarity."
    ),
]
TextColumnOption = Annotated[
    str | None, typer.Option("--text-column", help="The column that holds the review.")
]
IdColumnOption = Annotated[str | None, typer.Option("--id-column", help="The column that holds the ID.")]
EncodingOption = Annotated[str | None, typer.Option("--encoding", help="Such as cp1251 or shift_jis.")]
SheetOption = Annotated[str | None, typer.Option("--sheet", help="The workbook's sheet to read.")]
TaxonomyOption = Annotated[
    Path | None, typer.Option("--taxonomy", help="A YAML file that describes your own domain's categories.")
]
VllmUrlOption = Annotated[
    str | None,
    typer.Option("--vllm-url", help="Use your own vLLM server. Its key is read from VLLM_API_KEY."),
]
LlmBudgetOption = Annotated[
    float | None,
    typer.Option("--llm-budget", min=0, max=1, help="The share of sentences that go past the reader."),
]
