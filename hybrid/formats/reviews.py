"""The rows that `predict` reads, from a file, a folder or standard input."""

import hashlib
import logging
import shutil
import sys
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple

from hybrid.errors import InputError
from hybrid.formats.columns import aside, word
from hybrid.formats.dimabsa import official_name, parse_given
from hybrid.formats.kinds import KINDS, extension
from hybrid.formats.results import has_labels, is_ours, own_columns, row_id
from hybrid.formats.source import Entry, FileOptions, Source
from hybrid.formats.tables import read_table
from hybrid.records import LIST_NAMES, Row, Task

log = logging.getLogger(__name__)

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


def _files(folder: Path) -> list[Path]:
    """`~$` marks the lock of a workbook that is open."""
    visible = sorted(
        path
        for path in folder.rglob("*")
        if path.is_file() and not any(part.startswith((".", "~$")) for part in path.relative_to(folder).parts)
    )
    if not (files := [path for path in visible if extension(path) in KINDS]):
        raise InputError(f"this folder has no file that ends in {', '.join(KINDS)}.", folder)
    if others := [path for path in visible if extension(path) not in KINDS]:
        log.warning(
            "%s: leaving out %d files of other kinds, such as %s.", folder, len(others), others[0].name
        )
    return files


@contextmanager
def open_reviews(
    path: Path, options: FileOptions, lang: str | None = None, domain: str | None = None
) -> Iterator[Reviews]:
    """`-` is standard input. Like any pipe it can be read only once, so it is copied to disk first."""
    piped = str(path) == "-"
    if not piped and path.is_dir():
        yield Reviews([Source(file, str(file), options) for file in _files(path)], lang, domain, path)
    elif not piped and path.is_file():
        yield Reviews([Source(path, str(path), options)], lang, domain)
    else:
        with tempfile.TemporaryDirectory(prefix="hybrid-") as scratch:
            copy = Path(scratch, "input")
            pipe = nullcontext(sys.stdin.buffer) if piped else Source(path, str(path)).open()
            with pipe as stream, copy.open("wb") as file:
                shutil.copyfileobj(stream, file)
            yield Reviews([Source(copy, "standard input" if piped else str(path), options)], lang, domain)
