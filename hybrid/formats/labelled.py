"""Files of labelled or predicted rows, for `finetune` and `evaluate`."""

from dataclasses import dataclass
from pathlib import Path

from hybrid.errors import InputError
from hybrid.formats.dimabsa import parse_labels
from hybrid.formats.tables import read_table
from hybrid.records import Opinion, Task


@dataclass(frozen=True, slots=True)
class LabelledRow:
    """A row as its file spells it. `text` is None in a prediction file that leaves it out."""

    id: str
    text: str | None
    lang: str | None
    domain: str | None
    task: Task
    opinions: tuple[Opinion, ...]
    line: int


def read_labelled(
    path: Path, text_column: str | None = None, id_column: str | None = None
) -> list[LabelledRow]:
    rows = []
    for line, cells in read_table(path):
        try:
            labels = parse_labels(cells)
        except ValueError as error:
            raise InputError(str(error), path, line) from None
        if labels is None:
            raise InputError("this row has no Quadruplet, Triplet or Aspect_VA list.", path, line)
        id = str(cells.get(id_column or "ID", len(rows) + 1))
        text = cells.get(text_column or "Text")
        rows.append(LabelledRow(id, text, cells.get("Lang"), cells.get("Domain"), *labels, line))
    return rows
