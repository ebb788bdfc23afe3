"""An ablation as a table and as a picture."""

from collections.abc import Iterable
from pathlib import Path

from matplotlib.figure import Figure

from hybrid.evaluation.ablation import Ablation, Result


def _table(title: str, results: Iterable[Result]) -> str:
    rows = [
        f"| {r.name} | {100 * r.f1:.2f} | {100 * r.interval[0]:.1f} to {100 * r.interval[1]:.1f} "
        f"| {'' if r.prompt_tokens is None else f'{r.prompt_tokens:.0f}'} |"
        for r in results
    ]
    return (
        "\n".join([f"| {title} | Score | 95% interval | Prompt tokens |", "|---|---|---|---|", *rows])
        if rows
        else ""
    )


def markdown(found: Ablation) -> str:
    shares = [
        f"{name} {found.buckets[name] / (found.buckets.total() or 1):.1%}"
        for name in ("accepted", "uncertain", "rejected")
    ]
    parts = [
        _table("Step", found.steps),
        _table("Prompt", found.prompts),
        _table("Demonstrations", found.sweep.values()),
        _table("Model", found.models),
        f"Of {found.buckets.total()} candidates under plain agreement: {', '.join(shares)}.",
    ]
    return "\n\n".join(filter(None, parts)) + "\n"


def plot(found: Ablation, path: Path) -> None:
    figure = Figure(figsize=(10, 3.6), layout="constrained")
    steps, sweep = figure.subplots(1, 2)
    bars = steps.barh([r.name for r in found.steps], [100 * r.f1 for r in found.steps])
    steps.bar_label(bars, fmt="%.1f", padding=3)
    steps.invert_yaxis()
    steps.set(xlabel="Score", xlim=(0, 100))
    ks, results = list(map(str, found.sweep)), found.sweep.values()
    sweep.plot(ks, [100 * r.f1 for r in results], marker="o")
    sweep.fill_between(ks, *([100 * r.interval[side] for r in results] for side in (0, 1)), alpha=0.2)
    sweep.set(xlabel="Demonstrations", ylabel="Score")
    figure.savefig(path, dpi=150)
