"""What every engine must do."""

import json
import socket
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import replace

import jsonschema
import pytest

from hybrid_serving.engine import Request
from hybrid_serving.launch import HOST, serve_arguments
from hybrid_serving.process import GuardedProcess
from hybrid_serving.select import open_engine
from hybrid_serving.vllm_options import ENVIRONMENT, sampling
from tests.serving.support import LESSONS, NEEDS_VLLM, QUESTION, SCHEMA, eventually

VLLM_ENGINES = [pytest.param(kind, marks=NEEDS_VLLM) for kind in ("url", "server", "offline")]


def start_stock_vllm(settings, adapters, stack):
    with socket.create_server((HOST, 0)) as unused:
        port = unused.getsockname()[1]
    arguments = [*serve_arguments(settings, adapters), "--port", str(port)]
    process = GuardedProcess([sys.executable, "-m", "vllm.entrypoints.cli.main", *arguments], ENVIRONMENT)
    stack.callback(process.stop)

    def settled():
        with socket.socket() as probe:
            return probe.connect_ex((HOST, port)) == 0 or not process.running()

    assert eventually(settled, 900) and process.running(), process.last_lines()
    return f"http://{HOST}:{port}"


@pytest.fixture(scope="module", params=["transformers", *VLLM_ENGINES])
def kind(request):
    return request.param


@pytest.fixture(scope="module")
def engine(kind, settings, adapters):
    with ExitStack() as stack:
        choice = {"url": start_stock_vllm(settings(), adapters, stack)} if kind == "url" else {"engine": kind}
        engine = open_engine(settings(**choice), adapters)
        stack.callback(engine.close)
        yield engine
    assert not engine.healthy()
    assert engine.generate([Request((1, 2), 4)])[0].finish == "error"


@pytest.fixture
def ask(chat):
    return Request(chat.prompt(QUESTION), max_tokens=200, schema=SCHEMA)


def naming(number):
    return Request((5, 6, 7) * (1 + number * 7 % 20), 30, json.dumps({"const": f"reply {number}"}))


def test_it_is_healthy_and_takes_an_empty_batch(engine):
    assert (engine.healthy(), engine.context, engine.generate([])) == (True, 512, [])


def test_replies_keep_the_order_of_requests_and_their_duplicates(engine):
    numbers = [*range(12), 3, 3]
    replies = engine.generate([naming(number) for number in numbers])
    assert [reply.text for reply in replies] == [f'"reply {number}"' for number in numbers]


def test_replies_fit_the_schema_with_no_optional_whitespace(engine, ask):
    shape = json.dumps({"type": "array", "items": {"enum": [1, 2]}, "minItems": 8, "maxItems": 8})
    for reply in engine.generate([replace(ask, schema=shape, temperature=2.0, seed=n) for n in range(12)]):
        assert reply.text == json.dumps(json.loads(reply.text), separators=(",", ":"))
    for reply in engine.generate([replace(ask, temperature=1.0, seed=n) for n in range(12)]):
        assert reply.finish == "stop"
        jsonschema.validate(json.loads(reply.text), json.loads(SCHEMA))


def test_samples_vary_and_without_vllm_a_seed_fixes_one(engine, kind, ask):
    first, again, other = (engine.generate([replace(ask, temperature=2.0, seed=n)])[0] for n in (1, 1, 2))
    assert again.text != other.text
    assert kind != "transformers" or first.text == again.text


def test_vllm_is_sent_no_seed_as_one_can_kill_its_cpu_build():
    assert "seed" not in sampling(Request((1, 2), 8, temperature=0.5, seed=1))


def test_a_cut_reply_says_so(engine, ask):
    [reply] = engine.generate([replace(ask, max_tokens=3)])
    assert (reply.finish, reply.generated_tokens) == ("length", 3)


def test_a_reply_is_cut_at_the_end_of_the_context(engine, ask):
    [reply] = engine.generate([replace(ask, prompt=(5,) * (engine.context - 2))])
    assert (reply.finish, reply.generated_tokens) == ("length", 2)


@pytest.mark.parametrize(
    "fault",
    [
        {"prompt": (5,) * 512},
        {"prompt": ()},
        {"prompt": (10**7,)},
        {"max_tokens": 0},
        {"temperature": 2.5},
        {"adapter": "unknown"},
        {"schema": "{"},
        {"schema": json.dumps({"type": "string", "pattern": "(?=a)b"})},
    ],
    ids=["over-long", "empty", "token", "no room", "temperature", "adapter", "not JSON", "look-ahead"],
)
def test_a_bad_request_fails_alone(engine, ask, fault):
    before, bad, after = engine.generate([naming(1), replace(ask, **fault), naming(2)])
    assert (before.text, bad.finish, after.text) == ('"reply 1"', "error", '"reply 2"')
    assert bad.error
    assert engine.healthy()


def test_each_request_chooses_its_adapter(engine, ask, chat):
    base, tuned, other, again = engine.generate(
        [replace(ask, adapter=name) for name in (None, "plain", "scripts", None)]
    )
    assert LESSONS["plain"] not in (base.text, other.text, again.text)
    assert (tuned.text, tuned.finish, tuned.prompt_tokens) == (LESSONS["plain"], "stop", len(ask.prompt))
    assert tuned.generated_tokens == len(chat.answer(tuned.text))


def test_a_tuned_model_stops_without_a_schema(engine, ask):
    [reply] = engine.generate([replace(ask, schema=None, adapter="plain")])
    assert (reply.text, reply.finish) == (LESSONS["plain"], "stop")


def test_tokens_may_hold_part_of_a_character(engine, kind, ask, request):
    if kind == "url":
        request.applymarker(pytest.mark.xfail(reason="stock vLLM misreads such tokens", strict=False))
    [reply] = engine.generate([replace(ask, adapter="scripts")])
    assert reply.text == LESSONS["scripts"]


def test_a_shared_prefix_is_computed_once(engine, ask):
    replies = engine.generate([replace(ask, prompt=(9,) * 300 + (n,), max_tokens=8) for n in range(10, 18)])
    assert max(reply.cached_tokens for reply in replies) >= 256


def test_threads_get_their_own_replies(engine, ask):
    def call(number):
        return [reply.text for reply in engine.generate([naming(number), replace(ask, adapter="plain")])]

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(call, range(6))) == [[f'"reply {n}"', LESSONS["plain"]] for n in range(6)]
