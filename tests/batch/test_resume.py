"""Runs that are interrupted, killed or short of disk, and then run again."""

import gc
import os
import random
import signal
import sys
from pathlib import Path

import pytest

from hybrid.ballots import Ballot
from hybrid.batch.chunks import chunked
from hybrid.batch.journal import open_journal
from hybrid.records import Row
from tests.batch.keyword_system import write_system

RUN = "reviews.jsonl", "--chunk-rows", 10, "-o"
forks = pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")


def interrupt_at(voter, word):
    def fault(sentence):
        if word in sentence.text:
            voter.fault = lambda sentence: None
            raise KeyboardInterrupt

    voter.fault = fault


def in_child(work):
    """The exit status of `work` in a copy of this process, or minus the signal that killed it."""
    if not (child := os.fork()):
        try:
            os._exit(work())
        finally:
            os._exit(99)
    return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])


def test_after_ctrl_c_the_voter_gets_the_batches_of_an_unbroken_run(predict, voter, reviews):
    reviews(50)
    predict(*RUN, "whole.jsonl")
    unbroken, voter.batches = voter.batches, []
    interrupt_at(voter, "Dish35")
    assert predict(*RUN, "out.jsonl").status == 130 and not Path("out.jsonl").exists()
    voter.batches = []
    assert "Resuming: 30 of 50 rows" in predict(*RUN, "out.jsonl").err
    assert voter.batches == unbroken[3:]
    assert Path("out.jsonl").read_bytes() == Path("whole.jsonl").read_bytes()
    assert not list(Path().glob(".*"))


@forks
@pytest.mark.parametrize("suffix", [".jsonl", ".csv"])
def test_kills_at_random_points_lose_and_double_nothing(predict, reviews, suffix):
    reviews(60)
    out, steps = Path(f"out{suffix}"), 0

    def run(name, fatal=None):
        """Counts calls and returns in the batch and the store's code, C's included, and dies at one."""

        def step(frame, event, _):
            nonlocal steps
            steps += frame.f_globals.get("__name__", "").startswith(
                ("hybrid.batch", "hybrid.store", "hybrid.formats.w")
            )
            if steps == fatal:
                os.kill(os.getpid(), signal.SIGKILL)

        sys.setprofile(step)
        try:
            return predict(*RUN, name).status
        finally:
            sys.setprofile(None)

    predict(*RUN, f"whole{suffix}")  # the first run also imports
    run(f"whole{suffix}")
    whole, total, steps, chance = Path(f"whole{suffix}").read_bytes(), steps, 0, random.Random(suffix)
    for fatal in [*chance.sample(range(1, total), 8), total - 5, total - 30]:
        assert in_child(lambda fatal=fatal: run(out, fatal)) == -signal.SIGKILL
        in_child(lambda: run(out, chance.randrange(1, total // 2)))  # and once more, while it resumes
        assert not out.exists() or out.read_bytes() == whole
        assert predict(*RUN, out).status == 0 and out.read_bytes() == whole
        out.unlink()


@forks
@pytest.mark.parametrize("limit", [0, 30_000, 150_000])
def test_a_run_that_cannot_write_says_so_and_resumes(predict, reviews, limit):
    import resource

    def cramped():
        resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit))
        result = predict(*RUN, "out.jsonl")
        return 0 if result.status == 1 and "Make room, and run the same command again" in result.err else 3

    reviews(500)
    assert in_child(cramped) == 0 and not Path("out.jsonl").exists()
    predict(*RUN, "out.jsonl")
    assert Path("out.jsonl").read_text() == predict("reviews.jsonl").out


@pytest.mark.filterwarnings("ignore::pytest.PytestUnraisableExceptionWarning")
@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
@pytest.mark.parametrize("suffix", [".jsonl", ".csv", ".xlsx", ".parquet"])
def test_a_disk_that_fills_with_the_output_keeps_the_old_one_and_the_work(predict, voter, reviews, suffix):
    reviews(30)
    (out := Path(f"out{suffix}")).write_text("old")
    (folder := Path(f".out{suffix}.partial")).mkdir()
    (folder / f"draft{suffix}").symlink_to("/dev/full")
    result = predict(*RUN, out)
    assert result.status == 1 and "No space left" in result.err and out.read_text() == "old"
    assert "Resuming: 30 of 30" in predict(*RUN, out).err and len(voter.batches) == 3
    assert out.stat().st_size > 1000
    gc.collect()  # XlsxWriter leaves its archive open, which then fails to close


@pytest.mark.parametrize("changed", ["input", "system", "settings"])
def test_a_change_is_noticed_and_never_mixed_in(predict, voter, reviews, system, changed):
    path = reviews(30)
    interrupt_at(voter, "Dish25")
    predict(*RUN, "out.jsonl")
    if changed == "input":
        path.write_text(path.read_text().replace("Dish1 ", "Soup1 "))
    if changed == "system":
        write_system(system, trained_on="more")
        voter.fault = lambda sentence: Ballot(())
    flags = ["--task", "2"] if changed == "settings" else []
    assert f"Not the same {changed}" in predict(*RUN, "out.jsonl", *flags).err
    assert Path("out.jsonl").read_text() == predict("reviews.jsonl", *flags).out


def test_an_input_that_changes_during_the_run_gives_no_output(predict, voter, reviews):
    path = reviews(30)
    voter.fault = lambda sentence: path.write_text(path.read_text().replace("Dish0 ", "Soup0 ")) and None
    result = predict(*RUN, "out.jsonl")
    assert result.status == 2 and "changed while" in result.err and not Path("out.jsonl").exists()


def test_rows_that_a_dead_engine_failed_are_tried_again_alone(predict, voter, reviews):
    reviews(30)
    voter.fault = lambda sentence: Ballot(error="the engine is down") if len(voter.batches) > 2 else None
    path = Path("reviews.jsonl")
    path.write_text(path.read_text().replace("Dish29 was good. Tea was bad.", "Dish29 was good."))
    result = predict(*RUN, "out.jsonl")
    assert result.status == 1 and "20 ok, 0 empty, 9 partial, 1 failed" in result.err
    voter.fault, voter.batches = lambda sentence: None, []
    assert predict(*RUN, "out.jsonl").status == 0
    assert voter.batches == [[f"Dish{n} was good." for n in range(20, 30)]]
    assert Path("out.jsonl").read_text() == predict("reviews.jsonl").out


def test_rows_that_would_only_fail_again_leave_no_journal(predict):
    assert predict("-", "-o", "out.jsonl", stdin=b'{"Text": "Bon", "Lang": "fr"}').status == 1
    assert not list(Path().glob(".*"))


def test_two_runs_cannot_write_one_file(predict, reviews, tmp_path):
    reviews(1)
    with open_journal(tmp_path / "out.jsonl"):
        assert "another run is writing" in predict(*RUN, "out.jsonl").err


def test_damaged_progress_names_its_folder(predict, reviews):
    reviews(1)
    Path(".out.jsonl.partial").mkdir()
    Path(".out.jsonl.partial/journal.sqlite").write_bytes(b"x" * 4096)
    result = predict(*RUN, "out.jsonl")
    assert result.status == 1 and "Delete" in result.err and ".out.jsonl.partial" in result.err


def test_long_reviews_make_shorter_chunks():
    assert [len(chunk.rows) for chunk in chunked([Row("1", "a" * 100_000)] * 45, 1000)] == [20, 20, 5]
