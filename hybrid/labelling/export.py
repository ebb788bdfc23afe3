"""From a prediction file to rows that a person can correct."""

import json
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from hybrid.errors import InputError
from hybrid.formats.results import read_records
from hybrid.formats.writers import writer_for
from hybrid.labelling.choice import Choice, least_certain
from hybrid.labelling.studio_form import CONTROLS, labelling_config
from hybrid.labelling.studio_tasks import categories_of, to_studio
from hybrid.records import Record, Task
from hybrid.report.output import check_output, draft_of
from hybrid.taxonomy import Taxonomy, read_taxonomy


def outputs(out: Path) -> list[Path]:
    """The files that an export writes: Label Studio's tasks have their labelling config beside them."""
    if out.suffix.lower() not in (".xlsx", ".csv", ".json"):
        raise InputError("name the output .xlsx or .csv for a spreadsheet, or .json for Label Studio.", out)
    return [out, out.with_suffix(".xml")] if out.suffix.lower() == ".json" else [out]


def _as_labels(record: Record, task: Task) -> Record:
    """Without a polarity beside a valence, which a correction of the valence would leave wrong."""
    opinions = tuple(o if o.valence is None else replace(o, polarity=None) for o in record.opinions)
    return replace(record, task=task, status="ok" if opinions else "empty", error=None, opinions=opinions)


def _write_sheet(records: Sequence[Record], task: Task, out: Path) -> None:
    lines = [json.dumps(_as_labels(record, task).to_json()).encode() + b"\n" for record in records]
    with draft_of(out) as draft:
        writer_for(out, task)(draft, lambda: lines, task)


def _write_studio(
    records: Sequence[Record], task: Task, taxonomy: Taxonomy | None, out: Path, config: Path
) -> None:
    with draft_of(out) as tasks, draft_of(config) as form:
        text = json.dumps([to_studio(record, task) for record in records], ensure_ascii=False, indent=1)
        tasks.write_text(text + "\n", "utf-8", "backslashreplace")
        form.write_text(labelling_config(task, categories_of(records, taxonomy)), "utf-8")


def export_rows(
    predictions: Path, out: Path, rows: int, taxonomy: Path | None = None, overwrite: bool = False
) -> Choice:
    _, *beside = files = outputs(out)
    for path in files:
        check_output(path, (predictions, taxonomy))
        if path.exists() and not overwrite:
            raise InputError(
                "this file exists, and may hold corrections. Add --overwrite to replace it.", path
            )
    own = read_taxonomy(taxonomy) if taxonomy else None

    choice = least_certain(read_records(predictions), rows)
    if not (records := choice.records()):
        raise InputError("there is nothing to correct: no row here has a text that was read.", predictions)
    task = records[0].task
    if task not in CONTROLS:
        raise InputError(
            f"`finetune` cannot learn from {task}. Predict with one of the tasks {', '.join(CONTROLS)}.",
            predictions,
        )
    if beside:
        _write_studio(records, task, own, out, *beside)
    else:
        _write_sheet(records, task, out)
    return choice
