"""The queue: batching, fairness, its bound, and work that nobody waits for."""

import json
import socket
from contextlib import contextmanager

import pytest

from hybrid.api.limits import Limits
from hybrid.api.service import Service
from hybrid.records import Row
from tests.api.support import KNOWN, served
from tests.serving.support import eventually

LONG = " ".join(f"Dish number {number} was really tasty." for number in range(60))


def occupy(client, tap, background):
    """Keeps the worker busy with one request until the tap is opened."""
    tap.hold()
    first = background(client.records, ["The first one."], lang="eng")
    assert eventually(lambda: tap.batches)
    return first


@contextmanager
def leaving(client, texts):
    """A client that sends a request, and hangs up when the block ends."""
    body = json.dumps({"texts": texts}).encode()
    head = "POST /v1/predict HTTP/1.1\r\nHost: x\r\nContent-Type: application/json"
    with socket.create_connection(("127.0.0.1", client.http.base_url.port)) as connection:
        connection.sendall(f"{head}\r\nContent-Length: {len(body)}\r\n\r\n".encode() + body)
        yield


def test_clients_share_a_batch_and_get_their_own_records(system, tap, background):
    texts = {"eng": KNOWN, "rus": "Суп слишком солёный.", "zho": "汤太咸了。"}
    with served(system) as client:
        occupy(client, tap, background)
        asked = {lang: background(client.records, [text], lang=lang) for lang, text in texts.items()}
        pairs = background(client.records, [KNOWN], task="aope")
        assert client.holds(5)
        tap.open.set()
        assert {lang: answer.result()[0]["Text"] for lang, answer in asked.items()} == texts
        assert pairs.result()[0]["Pair"]
        assert sorted(map(len, tap.batches)) == [1, 1, 3]
        assert client.metric("hybrid_request_seconds_count") == 5
        assert client.metric("hybrid_queue_characters") == 0


def test_a_large_request_takes_turns_with_a_small_one(system, tap, background):
    with served(system, batch=100) as client:
        occupy(client, tap, background)
        large = background(client.records, [f"Review {number}." for number in range(40)], lang="eng")
        assert client.holds(2)
        background(client.records, [KNOWN])
        assert client.holds(3)
        tap.open.set()
        assert [record["Text"] for record in large.result()] == [f"Review {number}." for number in range(40)]
        assert KNOWN in tap.batches[1]


def test_a_long_review_gives_way_and_reads_the_same(system, tap, background):
    with served(system, batch=200) as client:
        tap.hold()
        long = background(client.records, [LONG])
        assert eventually(lambda: tap.batches)
        short = background(client.records, [KNOWN])
        assert client.holds(2)
        tap.open.set()
        [record], _ = long.result(), short.result()
        assert tap.batches[1] == [KNOWN]
        assert len(tap.batches) > 8
    [whole] = system.predict([LONG])
    assert [tuple(o["OpinionSpan"]) for o in record["Quadruplet"]] == [o.opinion_span for o in whole.opinions]
    assert whole.opinions


def test_a_full_queue_says_when_to_come_back(system, tap, background):
    with served(system, queue=3000) as client:
        occupy(client, tap, background)
        accepted = [background(client.post, [KNOWN]) for _ in range(2)]
        assert client.holds(3)
        refused = client.post([KNOWN])
        assert (refused.status_code, refused.headers["Retry-After"]) == (429, "1")
        tap.open.set()
        assert [answer.result().status_code for answer in accepted] == [200, 200]
        assert client.post([KNOWN]).status_code == 200
        assert client.metric("hybrid_requests_total", code="429") == 1


def test_work_for_a_client_that_has_gone_is_dropped(system, tap, background):
    with served(system) as client:
        occupy(client, tap, background)
        with leaving(client, ["Nobody waits for this."]):
            assert client.holds(2)
        assert client.holds(1)
        tap.open.set()
        client.records([KNOWN])
        assert tap.batches == [["The first one."], [KNOWN]]
        assert client.metric("hybrid_requests_total", code="499") == 1


def test_a_long_review_is_dropped_midway(system, tap):
    with served(system, batch=200) as client:
        tap.hold()
        with leaving(client, [LONG]):
            assert eventually(lambda: tap.batches)
        assert client.holds(0)
        tap.open.set()
        client.records([KNOWN])
    assert tap.batches[1:] == [[KNOWN]]


def test_a_text_that_breaks_the_model_fails_alone_and_stays_out_of_the_log(system, tap, caplog):
    tap.breaks_on = "private"
    with served(system) as client:
        records = client.records([KNOWN, "A private matter.", KNOWN], lang="eng")
        assert [record["Status"] for record in records] == ["ok", "failed", "ok"]
        assert client.metric("hybrid_rows_total", status="failed") == 1
    assert "RuntimeError" in caplog.text
    assert "private" not in caplog.text


def test_a_model_that_can_read_nothing_ends_the_worker(system, tap):
    service, tap.breaks_on = Service(system, Limits()), "The"
    service.backlog.submit([Row("1", KNOWN)], "3")
    with pytest.raises(RuntimeError) as raised:
        service.worker.run()
    assert "gnocchi" not in str(raised.value)
    assert raised.value.__context__ is None


def test_a_loading_server_is_alive_but_not_ready_and_keeps_its_requests(system, tap, background):
    tap.hold()
    with served(system, wait=False) as client:
        early = background(client.records, [KNOWN])
        assert client.holds(1)
        assert client.http.get("/healthz").status_code == 200
        assert client.http.get("/readyz").json() == {"detail": "The models are loading."}
        tap.open.set()
        assert early.result()[0]["Status"] == "ok"
        assert client.ready()
