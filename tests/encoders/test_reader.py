import json
import random

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import hybrid
from hybrid.curriculum import blank_clauses, epoch, joined
from hybrid.encoders.passages import Passages, Vocabulary
from hybrid.text.fold import UNIT, fold
from hybrid.text.tatar import respelt
from hybrid_data import SAMPLE
from hybrid_finetune.batching import by_length
from tests.scripted import example, sentence


@pytest.fixture(scope="module")
def vocabulary(tiny_encoder):
    return Vocabulary(tiny_encoder, 24)


@settings(derandomize=True, max_examples=60, deadline=None)
@given(
    st.lists(
        st.lists(
            st.sampled_from(["Soup ", "湯", "ﾍﾞ", "…", " ", "Ко\u0301 ", "</s>", "👍", "\ud83d"]), max_size=40
        ),
        min_size=1,
        max_size=3,
    )
)
def test_windows_cover_every_unit_and_hold_no_special_token_of_the_text(vocabulary, parts):
    texts = ["".join(own) for own in parts]
    passages = Passages([sentence(text) for text in texts], vocabulary)
    window = np.repeat(np.arange(len(passages.sizes)), passages.sizes)
    found = set(
        zip(passages.owner[window].tolist(), passages.starts.tolist(), passages.ends.tolist(), strict=True)
    )
    assert found == {
        (i, *unit.span()) for i, text in enumerate(texts) for unit in UNIT.finditer(fold(text).text)
    }
    assert (passages.token_ids == 2).sum() == len(passages.sizes)
    assert (
        (passages.first > 0)
        & (passages.first <= passages.last)
        & (passages.last < passages.lengths[window] - 1)
    ).all()


def test_spans_go_to_units_and_back(vocabulary):
    text = "…㈱のﾍﾞｯﾄﾞは最悪"
    passages = Passages([sentence(text, "jpn")], vocabulary)
    first, last = passages.units(0, (3, 8))
    assert passages.spans(np.array([0, 0]), np.array([first, -1]), np.array([last, -1])) == [(3, 8), None]


def test_tatar_is_respelt_letter_for_letter_and_only_where_that_is_asked(tiny_encoder):
    known = {"көңілсіз", "болып", "меню"}
    words = ["күңелсез", "булып", "меню", "официантлар"]
    assert [respelt(word, lambda form: form not in known) for word in words] == [
        "көңілсіз",
        "болып",
        *words[2:],
    ]
    rng, respelling = random.Random(0), Vocabulary(tiny_encoder, 24, respell=True)
    for _ in range(200):
        text = "".join(rng.choices("аәеиоөуүыэюяйкгхчшҗңһф .1", k=30))
        assert len(respelling.spelling(text, "tat")) == len(text)
        assert respelling.spelling(text, "rus") == text
    assert Vocabulary(tiny_encoder, 24).spelling("күңелсез", "tat") == "күңелсез"


def test_any_other_encoder_runs_through_transformers_to_the_same_opinions(reader_system, monkeypatch):
    texts = [json.loads(line)["Text"] for line in (SAMPLE / "labelled.jsonl").read_bytes().splitlines()]

    def found():
        return {(r.id, *o.key("3")) for r in hybrid.load(reader_system).predict(texts) for o in r.opinions}

    unpadded = found()
    monkeypatch.setattr("hybrid_finetune.unpadded._PREFIXES", {})
    assert len(found() & unpadded) > 0.9 * len(unpadded)


def test_joined_clauses_keep_their_spans():
    row = joined(
        [example("湯很鹹。", ("湯", "很鹹"), lang="zho"), example("麵好吃，", ("麵", "好吃"), lang="zho")],
        random.Random(0),
    )
    assert [(row.sentence.term(o.aspect_span), row.sentence.term(o.opinion_span)) for o in row.opinions] == [
        ("湯", "很鹹"),
        ("麵", "好吃"),
    ]


def test_rows_without_an_opinion_are_made():
    row = example("We came on Monday, and the soup was cold.", ("soup", "cold"))
    assert [blank.sentence.text for blank in blank_clauses(row)] == ["We came on Monday"]
    assert not list(blank_clauses(example("We came on Monday, and never again.", ("NULL", "NULL"))))
    blanks = [one for one in epoch([row] * 100, random.Random(0), blanks=True) if not one.opinions]
    assert len(blanks) == 8 and {one.sentence.lang for one in blanks} == {"eng"}


@settings(derandomize=True, max_examples=50, deadline=None)
@given(st.lists(st.integers(1, 80), max_size=40))
def test_batches_hold_every_row_once_within_the_budget(lengths):
    batches = by_length(lengths, 64, random.Random(0))
    assert sorted(index for batch in batches for index in batch) == list(range(len(lengths)))
    assert all(len(batch) == 1 or len(batch) * max(lengths[i] for i in batch) <= 64 for batch in batches)
