"""A batch run: chunks go through a system, and their records to a stream or, resumably, to a file."""

import errno
import logging
import os
import sqlite3
import sys
import tempfile
from collections import Counter
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing, contextmanager, nullcontext
from dataclasses import dataclass, field
from importlib.metadata import version
from pathlib import Path
from typing import Any

from tqdm import tqdm

from hybrid.batch.chunks import CHUNK_ROWS, Chunk, Outcome, chunked, predict_chunk
from hybrid.batch.journal import Journal, journal_folder, open_journal
from hybrid.errors import InputError
from hybrid.formats.results import STATUSES
from hybrid.formats.reviews import Reviews
from hybrid.formats.writers import writer_for
from hybrid.records import Task
from hybrid.store import BallotStore
from hybrid.system import System

log = logging.getLogger(__name__)

_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
# A log file gets a line of progress now and then, in place of a bar.
_LOGGED: dict[str, Any] = {
    "bar_format": "{n:,} of {total:,} rows, {remaining} left\n",
    "delay": 30,
    "mininterval": 30,
    "maxinterval": 300,
}

# Turns chunks into outcomes, in any order. It may keep files in the folder that it is given.
Workers = Callable[[Iterable[Chunk], Path], Generator[Outcome, None, None]]


@dataclass
class Summary:
    counts: Counter[str] = field(default_factory=Counter)
    retry: int = 0
    error: str | None = None

    def add(self, outcome: Outcome) -> None:
        self.counts.update(outcome.counts)
        self.retry += outcome.retry
        self.error = self.error or outcome.error

    def __str__(self) -> str:
        counts = ", ".join(f"{self.counts[status]:,} {status}" for status in STATUSES)
        return f"{self.counts.total():,} {'row' if self.counts.total() == 1 else 'rows'}: {counts}."


@dataclass(frozen=True)
class Run:
    system: System
    reviews: Reviews
    task: Task
    total: int  # rows
    chunk_rows: int = CHUNK_ROWS

    def _here(self, chunks: Iterable[Chunk], folder: Path) -> Generator[Outcome, None, None]:
        with closing(BallotStore(folder / "ballots.sqlite", self.system.fingerprint)) as store:
            for chunk in chunks:
                yield predict_chunk(self.system, chunk, self.task, store)

    def _drain(
        self, outcomes: Generator[Outcome, None, None], summary: Summary, keep: Callable[[Outcome], None]
    ) -> None:
        style = {"unit": " rows", "leave": False} if sys.stderr.isatty() else _LOGGED
        with closing(outcomes), tqdm(total=self.total, initial=summary.counts.total(), **style) as bar:
            for outcome in outcomes:
                keep(outcome)
                summary.add(outcome)
                bar.update(sum(outcome.counts.values()))

    def to_stream(self, write: Callable[[bytes], object]) -> Summary:
        def keep(outcome: Outcome) -> None:
            with tqdm.external_write_mode() if sys.stderr.isatty() else nullcontext():
                write(outcome.lines)

        summary = Summary()
        with tempfile.TemporaryDirectory(prefix="hybrid-") as scratch, _disk_faults(Path(scratch)):
            self._drain(self._here(chunked(self.reviews, self.chunk_rows), Path(scratch)), summary, keep)
        return summary

    def to_file(self, out: Path, workers: Workers | None = None) -> Summary:
        write, target = writer_for(out, self.task), out.resolve()
        with _disk_faults(journal_folder(target)), open_journal(target) as journal:
            summary = self._fill(journal, workers or self._here)
            draft = journal.folder / f"draft{out.suffix}"
            try:
                write(draft, journal.lines, self.task)
                with draft.open("rb+") as file:
                    os.fsync(file.fileno())
                draft.replace(target)
            finally:
                draft.unlink(missing_ok=True)
            journal.finished = not summary.retry
        return summary

    def _fill(self, journal: Journal, workers: Workers) -> Summary:
        content = self.reviews.fingerprint()
        settings = repr((self.task, self.chunk_rows, version("hybrid-absa")))
        journal.belong_to({"input": content, "system": self.system.fingerprint, "settings": settings})
        summary, done = Summary(), set()
        for outcome in journal.settled():
            summary.add(outcome)
            done.add(outcome.number)
        if done:
            log.info("Resuming: %s of %s rows are done.", f"{summary.counts.total():,}", f"{self.total:,}")
        chunks = (chunk for chunk in chunked(self.reviews, self.chunk_rows) if chunk.number not in done)
        try:
            self._drain(workers(chunks, journal.folder), summary, journal.add)
        except KeyboardInterrupt:
            log.warning("Stopped. The same command resumes.")
            raise
        if summary.counts.total() != self.total or self.reviews.fingerprint() != content:
            journal.belong_to({})
            raise InputError("The input changed while it was being read. Run the same command again.")
        return summary


@contextmanager
def _disk_faults(folder: Path) -> Iterator[None]:
    try:
        yield
    except sqlite3.OperationalError as error:
        raise OSError(
            f"Cannot write in {folder}: {error}. Make room, and run the same command again."
        ) from None
    except sqlite3.DatabaseError as error:
        raise OSError(f"The saved progress is damaged: {error}. Delete {folder} to start again.") from None
    except OSError as error:
        if error.errno not in _NO_ROOM:
            raise
        raise OSError(f"Cannot write: {error.strerror}. Make room, and run the same command again.") from None
