"""What clients see when the language model's server fails."""

import threading
from contextlib import ExitStack

import pytest

import hybrid
from hybrid.api.limits import Limits
from hybrid.api.service import Service
from hybrid.manifest import read_manifest
from hybrid_serving.engine import EngineError
from tests.api.scripted_extractor import TEXT, ScriptedExtractor
from tests.api.support import served


@pytest.fixture
def vllm(llm_system):
    server = ScriptedExtractor(read_manifest(llm_system).config.llm.model)
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    yield server
    server.stop()


@pytest.fixture
def load(led_by_llm, vllm):
    with ExitStack() as stack:
        yield lambda *stand_ins, **engine: stack.enter_context(
            hybrid.load(led_by_llm(*stand_ins), engine={"url": vllm.url} | engine)
        )


def test_a_killed_engine_leaves_partial_rows_from_the_reader(load, vllm):
    with served(load("reader")) as client:
        [record] = client.records([TEXT])
        assert (record["Status"], record["Quadruplet"][0]["VA"]) == ("ok", "3.10#6.20")
        assert client.metric("hybrid_llm_tokens_total", kind="generated") > 0
        vllm.stop()
        [record] = client.records([TEXT])
        assert record["Status"] == "partial"
        assert "cannot be reached" in record["Error"]
        assert not client.ready()
        assert client.metric("hybrid_ready") == 0
        assert client.http.get("/healthz").status_code == 200


def test_a_hung_engine_with_no_stand_in_is_a_503_until_it_recovers(load, vllm):
    with served(load(timeout=1)) as client:
        vllm.hung = True
        response = client.post([TEXT])
        assert (response.status_code, response.headers["Retry-After"]) == (503, "10")
        assert response.json() == {"detail": "The language model is down."}
        vllm.released.set()
        assert client.records([TEXT])[0]["Status"] == "ok"
        assert client.ready()


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        ({"text": '[["soup","too sal', "finish_reason": "length"}, "cut off"),
        ({"text": '[["soup","too sal'}, "not JSON"),
        ({"text": "Sure! The soup is salty."}, "not JSON"),
    ],
)
def test_a_bad_reply_is_a_failure_and_never_an_empty_row(load, vllm, reply, cause):
    with served(load()) as client:
        vllm.reply = reply
        [record] = client.records([TEXT])
        assert record["Status"] == "failed"
        assert cause in record["Error"]
        assert client.ready()


@pytest.mark.parametrize(
    ("fault", "message"),
    [("ignores_schema", "ignores schemas"), ("ignores_adapter", "extractor .* has no effect")],
)
def test_an_engine_that_fails_its_checks_never_turns_ready(load, vllm, fault, message):
    setattr(vllm, fault, True)
    service = Service(load("reader"), Limits())
    with pytest.raises(EngineError, match=message):
        service.worker.start()
    assert service.why_not_ready()
