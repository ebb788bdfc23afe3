"""The rows that `predict` reads, from a file, a folder or standard input."""

import hashlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple

from hybrid.formats.columns import aside, word
from hybrid.formats.dimabsa import official_name, parse_given
from hybrid.formats.inputs import STDIN, open_sources
from hybrid.formats.results import has_labels, is_ours, own_columns, row_id
from hybrid.formats.source import Entry, FileOptions, Source
from hybrid.formats.tables import read_table
from hybrid.records import LIST_NAMES, Row, Task

_EXTRACTED = frozenset(LIST_NAMES.values()) - {"Aspect_VA"}


class Survey(NamedTuple):
    rows: int
    task: Task | None  # the one that the input asks for, if any


def _text(cells: Mapping[str, Any]) -> str:
    if not isinstance(text := cells.get("Text"), str):
        cause = "this row has no text" if text is None else f"the text is {text!r:.60}, not a string"
        raise ValueError(f"{cause}. Give it one, or remove the row.")
    return text


@dataclass(frozen=True)
class Reviews:
    """Can be read many times. `lang` and `domain` come after a row's own, and before a file name's."""

    sources: Sequence[Source]
    lang: str | None = None
    domain: str | None = None
    folder: Path | None = None

    def __iter__(self) -> Iterator[Row]:
        numbers = count(1)
        for source in self.sources:
            name = official_name(source.path)
            lang = self.lang or (name.lang if name else None)
            domain = self.domain or (name.domain if name else None)
            for entry in read_table(source):
                yield self._row(source, entry, next(numbers), lang, domain, official=name is not None)

    def _row(
        self,
        source: Source,
        entry: Entry,
        number: int,
        lang: str | None,
        domain: str | None,
        *,
        official: bool,
    ) -> Row:
        cells, error, text, aspects = entry.cells, entry.error, "", None
        try:
            text, aspects = _text(cells), parse_given(cells)
        except ValueError as fault:
            error = error or str(fault)
        columns = own_columns(cells)
        if isinstance(columns.get("Aspect"), list):
            del columns["Aspect"]
        if self.folder:
            columns[aside("File", columns)] = source.path.relative_to(self.folder).as_posix()
        return Row(
            row_id(cells, number),
            text,
            word(cells.get("Lang")) or lang,
            word(cells.get("Domain")) or domain,
            aspects,
            official or (has_labels(cells) and not is_ours(cells)),
            columns,
            error and str(source.fault(error, entry.line)),
        )

    def survey(self) -> Survey:
        """Read everything once, so that a fault of a whole file is met before any model is loaded."""
        rows, given, extracted = 0, False, False
        for source in self.sources:
            for _, cells, _ in read_table(source):
                rows += 1
                given = given or bool(cells.get("Aspect") or cells.get("Aspect_VA"))
                extracted = extracted or not _EXTRACTED.isdisjoint(cells)
        named = {name.task for source in self.sources if (name := official_name(source.path)) and name.task}
        if len(named) == 1:
            return Survey(rows, named.pop())
        return Survey(rows, "1" if given and not extracted else None)

    def fingerprint(self) -> str:
        """Changes whenever the rows might."""
        parts: list[object] = [self.lang, self.domain]
        for source in self.sources:
            with source.open() as file:
                content = hashlib.file_digest(file, "sha256").hexdigest()
            parts += [source.path.relative_to(self.folder or source.path.parent), source.options, content]
        return hashlib.sha256(repr(parts).encode()).hexdigest()


@contextmanager
def open_reviews(
    path: Path, options: FileOptions, lang: str | None = None, domain: str | None = None
) -> Iterator[Reviews]:
    with open_sources(path, options) as sources:
        yield Reviews(sources, lang, domain, path if path != STDIN and path.is_dir() else None)
