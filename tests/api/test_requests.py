"""What comes back for good and bad requests."""

import json

import jsonschema
import pytest

from hybrid.api.limits import MAX_BODY_BYTES, MAX_TEXTS
from hybrid.api.server import listen
from hybrid.errors import InputError
from hybrid.records import MAX_CHARACTERS, TASKS, Row
from hybrid_data import SAMPLE
from tests.api.support import KNOWN, served

JSON = {"Content-Type": "application/json"}
REVIEWS = [json.loads(line) for line in (SAMPLE / "reviews.jsonl").read_bytes().splitlines()]


@pytest.mark.parametrize("task", TASKS)
def test_records_are_the_systems_and_fit_the_published_schema(client, system, task):
    reviews = [*REVIEWS, {"ID": 7, "Text": KNOWN, "Aspect": ("waiter", "gnocchi")}, {"ID": 8, "Text": " "}]
    rows = [Row(review["ID"], review["Text"], aspects=review.get("Aspect")) for review in reviews]
    expected = [record.to_json() for record in system.predict(rows, task=task)]
    results = client.records(reviews, task=task)
    assert results == expected
    assert results[-2]["Status"] == "ok"
    schema = client.http.get("/openapi.json").json() | {"$ref": "#/components/schemas/Results"}
    for name in ("Record", "Opinion"):
        schema["components"]["schemas"][name]["additionalProperties"] = False
    jsonschema.validate({"results": results}, schema)


def test_a_texts_own_settings_go_before_the_requests(client):
    texts = [KNOWN, KNOWN, {"Text": KNOWN, "Lang": "uk", "Domain": "hotel"}]
    records = client.records(texts, lang="en", domain="laptop", task=2)
    assert [(r["ID"], r["Lang"], r["Domain"], "Triplet" in r) for r in records] == [
        ("1", "eng", "laptop", True),
        ("2", "eng", "laptop", True),
        ("3", "ukr", "hotel", True),
    ]
    assert client.records([]) == []


def test_a_text_that_cannot_be_read_fails_alone(client):
    texts = ["a" * (MAX_CHARACTERS + 1), {"Text": KNOWN, "Lang": "fra"}, KNOWN]
    assert [record["Status"] for record in client.records(texts)] == ["failed", "failed", "ok"]


def test_any_text_comes_back_untouched(client):
    texts = ["Half \ud83d a pair", "Nul \x00 and \u2028 here", "😀 </s>"]
    response = client.http.post("/v1/predict", content=json.dumps({"texts": texts}), headers=JSON)
    assert [record["Text"] for record in response.json()["results"]] == texts


@pytest.mark.parametrize(
    ("body", "status", "named"),
    [
        ({}, 422, "texts: Field required"),
        ([KNOWN], 422, "body: send a JSON object"),
        ({"texts": KNOWN}, 422, "texts: "),
        ({"texts": [KNOWN, None]}, 422, "texts.1: a text is a string"),
        ({"texts": [{"text": KNOWN}]}, 422, "texts.0.Text: "),
        ({"texts": [{"Text": KNOWN, "Aspect": "soup"}]}, 422, "texts.0.Aspect: "),
        ({"texts": [], "language": "en"}, 422, "language: "),
        ({"texts": [], "lang": "fra"}, 422, "lang: This system reads eng"),
        ({"texts": [], "lang": "\ud83d"}, 422, "lang: "),
        ({"texts": [], "domain": "cars"}, 422, "domain: This system knows"),
        ({"texts": [], "task": 4}, 422, "task: "),
        ({"texts": [""] * (MAX_TEXTS + 1)}, 413, "texts: there are 1,001"),
        ({"texts": ["a" * 90_000] * 3}, 413, "texts: they count as 270,000"),
        (b'{"texts": [', 422, "body: this is not valid JSON"),
        (b'{"texts": ["\xff"]}', 400, "There was an error parsing the body"),
    ],
)
def test_a_bad_request_names_its_field(client, body, status, named):
    content = body if isinstance(body, bytes) else json.dumps(body)
    response = client.http.post("/v1/predict", content=content, headers=JSON)
    assert response.status_code == status
    assert response.json()["detail"].startswith(named)


def test_a_form_is_told_the_content_type(client):
    response = client.http.post("/v1/predict", data={"texts": KNOWN})
    assert response.status_code == 422
    assert "Content-Type: application/json" in response.json()["detail"]


def test_a_body_of_no_stated_length_is_limited_too(client):
    chunks = (b" " * (MAX_BODY_BYTES // 4) for _ in range(5))
    response = client.http.post("/v1/predict", content=chunks, headers=JSON)
    assert (response.status_code, response.json()["detail"][:5]) == (413, "body:")


def test_a_key_guards_the_api_and_not_the_probes(system):
    with served(system, key="sésame") as client:
        for header in (b"", b"Bearer", b"Bearer wrong", b"Bearer \xff", "Basic sésame".encode()):
            client.http.headers = {"Authorization": header}
            assert client.http.post("/v1/predict", content="{").status_code == 401
            assert client.http.get("/v1/system").status_code == 401
        for path in ("/", "/healthz", "/readyz", "/metrics", "/openapi.json"):
            assert client.http.get(path).status_code == 200
        client.http.headers = {"Authorization": "Bearer sésame".encode()}
        assert client.post([KNOWN]).status_code == 200
        assert client.metric("hybrid_requests_total", code="401") == 5


@pytest.mark.parametrize("host", ["0.0.0.0", "::"])
def test_only_loopback_goes_without_a_key(host):
    with pytest.raises(InputError, match="Set HYBRID_API_KEY"):
        listen(host, 0, "")


def test_a_taken_port_is_named():
    with listen("localhost", 0, None) as taken, pytest.raises(InputError, match=r"in use.*--port"):
        listen("127.0.0.1", taken.getsockname()[1], None)
