"""The README.md of a system's folder."""

from hybrid.corpora import TERMS
from hybrid.manifest import Manifest

_MEASURES = {
    "3": "task 3 cF1",
    "2": "task 2 cF1",
    "aste": "F1 on (aspect, opinion) pairs",
    "1": "task 1 RMSE",
}


def score_table(manifest: Manifest) -> str:
    if not manifest.scores:
        return "There were too few rows to hold any out, so nothing was scored and the voters count equally."
    task = manifest.conventions.task
    names = sorted(
        dict.fromkeys(name for own in manifest.scores.values() for name in own),
        key=lambda name: name in ("ensemble", "system"),
    )
    rows = [[f"Held-out {_MEASURES[task]}", *names]]
    for corpus, own in manifest.scores.items():
        shown = {name: f"{value:.3f}" if task == "1" else f"{100 * value:.2f}" for name, value in own.items()}
        rows.append([corpus, *(shown.get(name, "") for name in names)])
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    rows.insert(1, ["-" * width for width in widths])
    return "\n".join("| " + " | ".join(map(str.ljust, row, widths)) + " |" for row in rows)


def card(manifest: Manifest) -> str:
    models = ", ".join(
        model + (f" at {revision}" if revision else "") for model, revision in manifest.config.models()
    )
    paragraphs = [
        f"# A `hybrid` system: {manifest.config.name}",
        "Use it with `hybrid predict FILE --system THIS_FOLDER`, or `hybrid serve --system THIS_FOLDER`.",
        f"- Trained on: {manifest.trained_on}\n- Reads: {', '.join(manifest.conventions.implicit)}\n"
        f"- Base models: {models}",
    ]
    if manifest.research_only:
        paragraphs.append(
            f"**Trained on research-only data.** {TERMS} For any other use, train on your own labels: "
            "`hybrid finetune --train FILE --from-scratch`."
        )
    if manifest.config.llm:
        paragraphs.append(
            "`pool.json` holds the labelled sentences themselves. Share this folder as you would them."
        )
    paragraphs += [
        score_table(manifest),
        "No voter learnt from the held-out rows, but the ensemble was fitted on them. "
        "`system` is what `predict` runs: the ensemble with its cascade and rules.",
    ]
    return "\n\n".join(paragraphs) + "\n"
