"""Output files that never replace an input and are never seen half written."""

import os
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from hybrid.errors import InputError


def check_output(out: Path, inputs: Iterable[Path | None]) -> None:
    """Refuses before the input is read, which can take minutes."""
    if out.is_dir():
        raise InputError("this is a folder. Give -o the name of a file.", out)
    if not out.resolve().parent.is_dir():
        raise InputError("there is no such folder. Create it, or give -o another name.", out.parent)
    if out.exists() and any(path and path.exists() and out.samefile(path) for path in inputs):
        raise InputError("this is an input, which is never overwritten. Give -o another name.", out)


@contextmanager
def draft_of(out: Path) -> Iterator[Path]:
    """A file to write, which takes the name `out` only if the block ends well."""
    target = out.resolve()
    with tempfile.TemporaryDirectory(prefix=".hybrid-", dir=target.parent) as folder:
        draft = Path(folder) / out.name
        yield draft
        with draft.open("rb+") as file:
            os.fsync(file.fileno())
        draft.replace(target)
