"""`hybrid ablate`"""

from pathlib import Path
from typing import Annotated

import typer

from hybrid.cli import options
from hybrid.errors import InputError


def ablate(
    gold: Annotated[
        Path, typer.Argument(metavar="GOLD", help="Labelled rows that the system has not learnt from.")
    ],
    out: Annotated[
        Path, typer.Option("--out", "-o", help="A folder for the table, the plot and the ballots.")
    ] = Path("ablation"),
    system: options.SystemOption = None,
    lang: options.LangOption = None,
    domain: options.DomainOption = None,
    k: Annotated[
        list[int] | None, typer.Option("--k", min=0, help="A number of demonstrations to try; repeat it.")
    ] = None,
    model: Annotated[
        list[str] | None, typer.Option(help="Another instruct model to compare; repeat it.")
    ] = None,
) -> None:
    """Measure what retrieval, agreement, rules and the number of demonstrations each add."""
    import hybrid
    from hybrid.evaluation import ablation, plots
    from hybrid.training.material import read_examples

    with hybrid.load(system) as loaded:
        examples = read_examples(gold, lang, domain)
        if not any(example.opinions and example.task == loaded.task for example in examples):
            raise InputError(f"there are no labels for the system's task, {loaded.task}, in this file.", gold)
        for example in examples:
            loaded.router.check(example.sentence.lang, example.sentence.domain)
        out.mkdir(parents=True, exist_ok=True)
        found = ablation.ablate(loaded, examples, out, k or (5, 10, 20, 50), model or ())
    (out / "ablation.md").write_text(plots.markdown(found), encoding="utf-8")
    plots.plot(found, out / "ablation.png")
    print(plots.markdown(found), end="")
