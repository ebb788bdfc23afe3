"""The finished chunks of a run, kept beside its output until that is whole."""

import json
import logging
import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from hybrid.batch.chunks import Outcome
from hybrid.errors import InputError

log = logging.getLogger(__name__)


class Journal:
    """A chunk is one SQLite transaction, so after any crash it is there whole or not at all."""

    def __init__(self, folder: Path, db: sqlite3.Connection) -> None:
        self.folder, self._db = folder, db
        self.finished = False  # once set, the folder is removed on leaving `open_journal`
        db.executescript(
            """CREATE TABLE IF NOT EXISTS run (name TEXT PRIMARY KEY, value TEXT);
            CREATE TABLE IF NOT EXISTS chunks (number INTEGER PRIMARY KEY, retry, summary, lines)"""
        )

    def belong_to(self, run: dict[str, str]) -> None:
        """Keep the chunks only if they are of this same run."""
        earlier = dict(self._db.execute("SELECT name, value FROM run"))
        if earlier == run:
            return
        if earlier and (changed := [name for name in run if earlier.get(name) != run[name]]):
            log.warning("Not the same %s as in the unfinished run: starting again.", " and ".join(changed))
        with self._db:
            self._db.execute("DELETE FROM chunks")
            self._db.execute("DELETE FROM run")
            self._db.executemany("INSERT INTO run VALUES (?, ?)", run.items())

    def add(self, outcome: Outcome) -> None:
        row = outcome.number, outcome.retry, json.dumps([outcome.counts, outcome.error]), outcome.lines
        with self._db:
            self._db.execute("INSERT OR REPLACE INTO chunks VALUES (?, ?, ?, ?)", row)

    def settled(self) -> Iterator[Outcome]:
        """The chunks that need no more work, without their records."""
        for number, summary in self._db.execute("SELECT number, summary FROM chunks WHERE NOT retry"):
            counts, error = json.loads(summary)
            yield Outcome(number, b"", counts, 0, error)

    def lines(self) -> Iterator[bytes]:
        for (lines,) in self._db.execute("SELECT lines FROM chunks ORDER BY number"):
            yield from lines.splitlines(keepends=True)


def journal_folder(out: Path) -> Path:
    return out.with_name(f".{out.name}.partial")


@contextmanager
def open_journal(out: Path) -> Iterator[Journal]:
    folder = journal_folder(out)
    out.parent.mkdir(parents=True, exist_ok=True)
    folder.mkdir(mode=0o700, exist_ok=True)
    try:
        lock = FileLock(folder / "lock").acquire(blocking=False)
    except Timeout:
        raise InputError(
            "another run is writing this file. Wait for it, or choose another name.", out
        ) from None
    with lock:
        with closing(sqlite3.connect(folder / "journal.sqlite")) as db:
            journal = Journal(folder, db)
            yield journal
        if journal.finished:
            shutil.rmtree(folder, ignore_errors=True)  # Windows keeps the lock's file
