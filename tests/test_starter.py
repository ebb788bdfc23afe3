"""The shipped system, on its real base model. The first run downloads that."""

import json
from pathlib import Path

import pytest

import hybrid
from hybrid import Row
from hybrid.config import load_config
from hybrid.manifest import read_manifest
from hybrid.training import choice, material
from hybrid_data import SAMPLE, STARTER

AWKWARD = [
    json.loads(line) for line in (Path(__file__).parent / "cases/reviews.jsonl").read_bytes().splitlines()
]


@pytest.fixture(scope="module")
def starter():
    return hybrid.load("starter")


def test_it_is_small_holds_no_sentences_and_is_its_recipe():
    files = [path for path in STARTER.rglob("*") if path.is_file()]
    assert sum(path.stat().st_size for path in files) <= 20_000_000
    assert "pool.json" not in {path.name for path in files}
    assert "research-only" in (STARTER / "README.md").read_text(encoding="utf-8")
    assert read_manifest(STARTER).config == load_config(
        str(Path(__file__).parents[1] / "benchmarks/starter/starter.yaml")
    )


def test_awkward_reviews(starter):
    records = starter.predict(
        [Row(case["ID"], case["Text"], case["Lang"], case["Domain"]) for case in AWKWARD]
    )
    found = []
    for case, record in zip(AWKWARD, records, strict=True):
        assert case["Expect"] or record.status == "empty"
        for o in record.opinions:
            assert o.aspect == ("NULL" if o.aspect_span is None else record.text[slice(*o.aspect_span)])
            assert o.opinion == record.text[slice(*o.opinion_span)]
        ours = {(o.aspect, o.polarity) for o in record.opinions}
        found += [(wanted["aspect"], wanted["polarity"]) in ours for wanted in case["Expect"]]
    assert sum(found) >= 0.85 * len(found)


def test_capitals_and_width_change_nothing(starter):
    texts = [
        "The soup was too salty.",
        "THE SOUP WAS TOO SALTY.",
        "Ｔｈｅ ｓｏｕｐ ｗａｓ ｔｏｏ ｓａｌｔｙ．",
    ]
    for record in starter.predict(texts):
        (o,) = record.opinions
        assert (o.aspect_span, o.opinion_span, o.category, o.polarity) == (
            (4, 8),
            (13, 22),
            "FOOD#QUALITY",
            "negative",
        )


def test_a_sentence_longer_than_the_window_is_read_to_its_end(starter):
    text = "we took the bus and then the train and " * 80 + "at the hotel the staff were very friendly"
    (record,) = starter.predict([text], "eng", "restaurant")
    assert ("staff", "positive") in {(o.aspect, o.polarity) for o in record.opinions}


def test_a_domain_without_labels_gets_its_categories_from_descriptions(tmp_path):
    path = tmp_path / "airline.yaml"
    path.write_text(
        "domain: airline\ncategories:\n  seat: seats and legroom\n  crew: flight attendants and staff\n"
    )
    texts = ["The seats were very uncomfortable.", "Стюардессы очень вежливые."]
    records = hybrid.load("starter", taxonomy=path).predict(texts)
    assert [(r.domain, o.category, o.polarity) for r in records for o in r.opinions] == [
        ("airline", "SEAT", "negative"),
        ("airline", "CREW", "positive"),
    ]


def test_own_labels_continue_from_it_only_where_the_reader_is_built_alike():
    own = material.own(SAMPLE / "eng_restaurant_train.jsonl", None, None, None, None)
    config, source = choice.from_starter(load_config("reader"), own)
    assert config.voters[0].start_from == "starter" and source.research_only
    assert choice.from_starter(load_config("reader-large"), own) == (load_config("reader-large"), own)


def test_the_first_command_needs_no_flag(hybrid_command, tmp_path):
    done = hybrid_command("predict", SAMPLE / "reviews.jsonl", cwd=tmp_path)
    records = [json.loads(line) for line in done.stdout.splitlines()]
    assert done.returncode == 0 and "starter" in done.stderr
    assert {record["Lang"] for record in records if record["Status"] == "ok"} == {
        "eng",
        "jpn",
        "rus",
        "tat",
        "ukr",
        "zho",
    }
