"""Ballots on disk, so that no voter reads the same sentence twice."""

import sqlite3
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Protocol

from pydantic_core import from_json, to_json

from hybrid.ballots import Ballot, Sentence, Vote
from hybrid.labelled import digest

Asked = tuple[str, Sentence]  # a voter's name, and what it is to read
Cast = Callable[[Sequence[Asked]], list[Ballot]]


def _span(pair: list[int] | None) -> tuple[int, int] | None:
    return None if pair is None else (pair[0], pair[1])


def _ballot(votes: str) -> Ballot:
    return Ballot(
        tuple(Vote(_span(aspect), _span(opinion), *rest) for aspect, opinion, *rest in from_json(votes))
    )


class Store(Protocol):
    """Stands between an election and its voters."""

    def vote(self, asked: Sequence[Asked], cast: Cast) -> list[Ballot]: ...


class BallotStore:
    """Belongs to one output file or one training run. It holds spans and scores, and no text.

    `settings` stands for everything, beside a voter's name, that its ballots depend on. A failure is not stored,
    so it is tried again: at once or, without `retry`, only in the next run.
    """

    def __init__(self, path: Path, settings: str, *, retry: bool = True) -> None:
        self._settings, self._retry = settings, retry
        self._failed: dict[str, Ballot] = {}
        self._db = sqlite3.connect(path)
        self._db.executescript(
            """PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL;
            CREATE TABLE IF NOT EXISTS ballots (key TEXT PRIMARY KEY, votes TEXT NOT NULL) WITHOUT ROWID"""
        )

    def vote(self, asked: Sequence[Asked], cast: Cast) -> list[Ballot]:
        """The stored ballots, and new ones for the rest."""
        keys = [digest(self._settings, name, *sentence) for name, sentence in asked]
        query = "SELECT key, votes FROM ballots WHERE key IN (SELECT value FROM json_each(?))"
        known = {key: _ballot(votes) for key, votes in self._db.execute(query, [to_json(keys).decode()])}
        known |= {key: self._failed[key] for key in keys if key in self._failed}
        new = {key: one for key, one in zip(keys, asked, strict=True) if key not in known}
        if new:
            known.update(zip(new, cast(list(new.values())), strict=True))
            if not self._retry:
                self._failed |= {key: known[key] for key in new if known[key].error}
            with self._db:
                rows = [(key, to_json(known[key].votes).decode()) for key in new if known[key].error is None]
                self._db.executemany("INSERT OR REPLACE INTO ballots VALUES (?, ?)", rows)
        return [known[key] for key in keys]

    def close(self) -> None:
        self._db.close()
