"""The files that a path stands for: itself, a folder's, or a copy of a pipe."""

import logging
import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path

from hybrid.errors import InputError
from hybrid.formats.kinds import KINDS, extension
from hybrid.formats.source import FileOptions, Source

log = logging.getLogger(__name__)

STDIN = Path("-")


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
def open_sources(path: Path, options: FileOptions) -> Iterator[list[Source]]:
    """A source is read more than once, and a pipe cannot be, so it is copied to disk first."""
    if path != STDIN and (path.is_dir() or path.is_file()):
        yield [Source(file, str(file), options) for file in (_files(path) if path.is_dir() else [path])]
        return
    with tempfile.TemporaryDirectory(prefix="hybrid-") as scratch:
        copy = Path(scratch, "input")
        pipe = nullcontext(sys.stdin.buffer) if path == STDIN else Source(path, str(path)).open()
        with pipe as stream, copy.open("wb") as file:
            shutil.copyfileobj(stream, file)
        yield [Source(copy, "standard input" if path == STDIN else str(path), options)]
