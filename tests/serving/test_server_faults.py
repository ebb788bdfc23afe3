import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest

from hybrid_serving import select
from hybrid_serving.engine import EngineError, Request
from tests.serving import scripted
from tests.serving.support import SCHEMA, eventually

GOOD = Request((1, 2), 8)


def bringing(fault):
    return Request((fault,), 8)


@pytest.fixture
def server(model):
    server = scripted.ScriptedVllm(str(model))
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    yield server
    server.stop()


@pytest.fixture
def connect(server, settings, tmp_path):
    with ExitStack() as stack:

        def connect(**changes):
            engine = select.open_engine(settings(**{"url": server.url} | changes), {"tuned": tmp_path})
            stack.callback(engine.close)
            server.bodies.clear()
            return engine

        yield connect


def test_the_servers_context_is_respected(connect, server):
    assert connect(url=f"{server.url}/v1/").context == 256


def test_requests_are_concurrent(connect):
    assert [reply.finish for reply in connect().generate([bringing(scripted.MEET)] * 8)] == ["stop"] * 8


def test_a_schema_is_sent_as_a_pattern_without_whitespace(connect, server):
    connect().generate([Request((1, 2), 8, SCHEMA, "tuned")])
    [body] = server.bodies
    assert (body["model"], body["prompt"]) == ("tuned", [1, 2])
    assert "food" in body["structured_outputs"]["regex"]
    assert " " not in body["structured_outputs"]["regex"]


def test_a_proxy_in_the_environment_is_not_used(connect, server, monkeypatch):
    monkeypatch.setenv("all_proxy", "unusable://")
    monkeypatch.delenv("no_proxy", raising=False)
    monkeypatch.delenv("NO_PROXY", raising=False)
    assert connect().generate([GOOD])[0].finish == "stop"


def test_the_key_comes_from_the_environment(connect, server, monkeypatch):
    server.key = "right"
    monkeypatch.setenv("VLLM_API_KEY", "wrong")
    with pytest.raises(EngineError, match="set VLLM_API_KEY"):
        connect()
    monkeypatch.setenv("VLLM_API_KEY", "right")
    assert connect().healthy()


@pytest.mark.parametrize(
    ("fault", "message"),
    [("ignores_schema", "ignores schemas"), ("ignores_adapter", "tuned .* has no effect")],
)
def test_a_server_that_ignores_what_it_accepts_is_refused(connect, server, fault, message):
    setattr(server, fault, True)
    with pytest.raises(EngineError, match=message):
        connect()


def test_a_missing_adapter_comes_with_the_command_that_loads_it(connect, server, tmp_path):
    server.models.remove("tuned")
    with pytest.raises(EngineError, match=f"but not tuned.*--lora-modules tuned={tmp_path}"):
        connect()


def test_a_server_that_is_not_running_is_named(connect, server):
    server.stop()
    with pytest.raises(EngineError, match=f"{server.url}.*cannot be reached.*vllm serve"):
        connect()


@pytest.mark.parametrize(
    ("fault", "finish"),
    [
        (scripted.CUT_REPLY, "length"),
        (scripted.CUT_BODY, "error"),
        (scripted.NULL_TEXT, "error"),
        (scripted.CRASH, "error"),
        (scripted.HANG_ALONE, "error"),
    ],
)
def test_a_bad_reply_spoils_no_other(connect, fault, finish):
    engine = connect(timeout=1.5)
    assert [reply.finish for reply in engine.generate([GOOD, bringing(fault), GOOD])] == [
        "stop",
        finish,
        "stop",
    ]
    assert engine.healthy()


def test_a_killed_server_fails_the_rest_and_keeps_what_was_answered(connect):
    engine = connect(concurrency=1)
    first, *rest = engine.generate([GOOD, bringing(scripted.DIE), *[GOOD] * 50])
    assert first.finish == "stop"
    assert all("cannot be reached" in reply.error for reply in rest)
    assert not engine.healthy()


def test_a_hung_server_is_not_waited_for_once_per_request_and_may_recover(connect, server):
    engine = connect(timeout=1, concurrency=1)
    replies = engine.generate([bringing(scripted.HANG), *[GOOD] * 200])
    assert {reply.error for reply in replies} == {"the vLLM server did not answer in time"}
    assert len(server.bodies) == 2  # the first request, and a probe
    assert not engine.healthy()
    server.released.set()
    assert engine.generate([GOOD])[0].finish == "stop"
    assert engine.healthy()


def test_closing_releases_a_waiting_caller(connect, server):
    engine = connect()
    with ThreadPoolExecutor() as pool:
        waiting = pool.submit(engine.generate, [bringing(scripted.HANG)])
        assert eventually(lambda: server.hung)
        engine.close()
        assert waiting.result()[0].error == "the engine is closed"
