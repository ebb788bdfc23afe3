"""Files of labelled or predicted rows, for `finetune` and `evaluate`."""

from dataclasses import dataclass
from pathlib import Path

from hybrid.formats.results import numbered_records
from hybrid.formats.source import FileOptions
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
    failed: bool = False  # `predict` could not read it, so its lack of opinions is no label


def read_labelled(path: Path, options: FileOptions | None = None) -> list[LabelledRow]:
    return [
        LabelledRow(
            str(r.id),
            r.text if has_text else None,
            r.lang,
            r.domain,
            r.task,
            r.opinions,
            line,
            r.status == "failed",
        )
        for line, has_text, r in numbered_records(path, options or FileOptions())
    ]
