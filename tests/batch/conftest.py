import io
import json
import logging
import sys
from typing import NamedTuple

import pytest

from tests.batch.keyword_system import KeywordSystem, KeywordVoter, run_command, write_system


class Result(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def records(self):
        return [json.loads(line) for line in self.out.splitlines()]


class WatchedVoter(KeywordVoter):
    """Keeps the batches that it was given. `fault` may raise, or return a ballot in place of the true one."""

    def __init__(self):
        self.batches, self.fault = [], lambda sentence: None

    def vote(self, sentences):
        self.batches.append([sentence.text for sentence in sentences])
        return [self.fault(sentence) or self.ballot(sentence) for sentence in sentences]


@pytest.fixture
def system(tmp_path):
    return write_system(tmp_path / "system")


@pytest.fixture
def voter(monkeypatch):
    monkeypatch.setattr(KeywordSystem, "voter", WatchedVoter())
    return KeywordSystem.voter


@pytest.fixture
def predict(system, voter, monkeypatch, capsysbinary, tmp_path):
    """`hybrid predict` in this process."""
    monkeypatch.chdir(tmp_path)
    notes = logging.getLogger("hybrid")
    level = notes.level

    def run(*arguments, stdin=b""):
        monkeypatch.setattr(notes, "handlers", [])
        monkeypatch.setattr(notes, "propagate", True)
        monkeypatch.setattr(sys, "argv", ["hybrid", "predict", "--system", str(system), *map(str, arguments)])
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(stdin)))
        with pytest.raises(SystemExit) as stop:
            run_command()
        return Result(stop.value.code, *(stream.decode() for stream in capsysbinary.readouterr()))

    yield run
    notes.setLevel(level)


@pytest.fixture
def reviews(tmp_path):
    """Writes that many different reviews, with their language and domain."""

    def write(count, name="reviews.jsonl"):
        rows = (
            {
                "ID": f"{n:04}",
                "Text": f"Dish{n} was good. Tea was bad.",
                "Lang": "eng",
                "Domain": "restaurant",
            }
            for n in range(count)
        )
        (tmp_path / name).write_text("".join(json.dumps(row) + "\n" for row in rows))
        return tmp_path / name

    return write
