"""The launcher, with a scripted server and with vLLM itself."""

import sys
from contextlib import closing

import psutil
import pytest

from hybrid_serving import launch
from hybrid_serving.engine import EngineError, Request
from hybrid_serving.launch import LaunchedVllm, serve_arguments
from hybrid_serving.select import open_engine
from tests.serving import scripted
from tests.serving.support import (
    LESSONS,
    NEEDS_VLLM,
    QUESTION,
    SCHEMA,
    alive,
    descendants_of_a_killed_owner,
    eventually,
)

GOOD = Request((1, 2), 8)


@pytest.fixture
def broken(monkeypatch, tmp_path):
    """Launches the scripted server, which fails to start while this file exists."""
    flag = tmp_path / "broken"
    monkeypatch.setattr(launch, "VLLM", (sys.executable, scripted.__file__, "--fail-if", str(flag)))
    monkeypatch.setattr(launch, "POLL_SECONDS", 0.05)
    return flag


@pytest.fixture
def started():
    """The processes that the test has started: the guard, the server, then its workers."""
    earlier = set(psutil.Process().children(recursive=True))

    def family():
        guards = set(psutil.Process().children()) - earlier
        return [process for guard in guards for process in (guard, *guard.children(recursive=True))]

    return family


def gone(processes):
    return eventually(lambda: not any(map(alive, processes)))


def test_the_command_is_private_and_caches_prefixes(settings, adapters):
    command = " ".join(serve_arguments(settings(tensor_parallel=2, quantization="fp8"), adapters))
    for part in (
        "--host 127.0.0.1",
        "--no-enable-log-requests",
        "--enable-prefix-caching",
        '{"backend": "outlines"}',
        "--tensor-parallel-size 2",
        "--quantization fp8",
        "--max-lora-rank 16",
    ):
        assert part in command


def test_closing_leaves_no_process(broken, settings, started):
    with closing(LaunchedVllm(settings(), {}, lambda _: None)) as engine:
        assert engine.generate([GOOD])[0].finish == "stop"
        guard, server, worker = started()
        assert server.environ()["VLLM_NO_USAGE_STATS"] == "1"
    assert gone([guard, server, worker])
    assert not engine.healthy()


def test_a_failed_start_shows_the_cause_and_the_end_of_the_log(broken, settings, started):
    broken.touch()
    with pytest.raises(EngineError, match=r"(?s)no memory for the cache.*the last line\nexit status 1"):
        LaunchedVllm(settings(), {}, lambda _: None)
    assert started() == []


def test_a_failed_check_stops_the_server(broken, settings, started):
    family = []

    def check(_):
        family.extend(started())
        raise EngineError("no good")

    with pytest.raises(EngineError, match="no good"):
        LaunchedVllm(settings(), {}, check)
    assert family and gone(family)


def test_a_killed_server_is_restarted_and_checked_until_it_works(broken, settings, started, caplog):
    checked = []
    with closing(LaunchedVllm(settings(), {}, checked.append)) as engine:
        family = started()
        broken.touch()
        family[1].kill()
        assert eventually(lambda: caplog.text.count("did not start") >= 2)
        assert gone(family)
        assert not engine.healthy()
        assert engine.generate([GOOD])[0].error == "vLLM is restarting"
        broken.unlink()
        assert eventually(engine.healthy)
        assert engine.generate([GOOD])[0].finish == "stop"
    assert len(checked) == 2


def test_a_hung_server_is_replaced(broken, settings, started):
    with closing(LaunchedVllm(settings(timeout=0.5), {}, lambda _: None)) as engine:
        family = started()
        assert engine.generate([Request((scripted.HANG,), 8)])[0].finish == "error"
        assert gone(family)
        assert eventually(lambda: engine.generate([GOOD])[0].finish == "stop")


@pytest.mark.parametrize("real", [False, pytest.param(True, marks=NEEDS_VLLM)])
def test_no_process_outlives_a_killed_owner(request, settings, real):
    if not real:
        request.getfixturevalue("broken")
    family = descendants_of_a_killed_owner(
        "from hybrid_serving import launch, settings\n"
        f"launch.VLLM = {launch.VLLM!r}\n"
        f"launch.LaunchedVllm(settings.EngineSettings(**{settings().model_dump()!r}), {{}}, lambda _: None)"
    )
    assert len(family) >= 3
    assert gone(family)


@pytest.mark.parametrize("adapter", [pytest.param("plain", marks=NEEDS_VLLM)])
def test_a_killed_vllm_comes_back_with_its_adapter(settings, adapters, chat, started, adapter):
    ask = Request(chat.prompt(QUESTION), 100, SCHEMA, adapter)
    with closing(open_engine(settings(), adapters, long_lived=True)) as engine:
        family = started()
        family[1].kill()
        assert engine.generate([ask])[0].finish == "error"
        assert not engine.healthy()
        assert gone(family)
        assert eventually(engine.healthy, 900)
        assert engine.generate([ask])[0].text == LESSONS[adapter]
        family = started()
    assert gone(family)
