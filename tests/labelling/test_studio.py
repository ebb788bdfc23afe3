"""Annotations as people leave them in Label Studio."""

import json

import pytest

from hybrid.errors import InputError
from hybrid.formats.labelled import read_labelled
from hybrid.labelling.studio import from_studio

TEXT = "😀 The soup and tea were cold"


def region(words, label, shift=0, **numbers):
    start = TEXT.index(words) + shift
    place = {"start": start, "end": start + len(words), "text": words}
    answers = [("term", "labels", [label])] + [(name, "number", value) for name, value in numbers.items()]
    return [
        {
            "id": words.strip(),
            "from_name": name,
            "to_name": "text",
            "type": kind,
            "value": {**place, kind: value},
        }
        for name, kind, value in answers
    ]


def relation(start, end):
    return [{"type": "relation", "from_id": start, "to_id": end, "direction": "right"}]


def task(*annotations):
    annotations = [{"result": one} if isinstance(one, list) else one for one in annotations]
    return {"id": 4, "data": {"text": TEXT, "ID": "r1", "Task": "2"}, "annotations": annotations}


def pairs(row):
    return [(o["Aspect"], o["AspectSpan"], o["Opinion"]) for o in from_studio(row)["Triplet"]]


COLD = region("cold", "Opinion", valence=3, arousal=5.5)
SOUP = region("soup ", "Aspect")


def test_relations_run_either_way_and_may_share_a_phrase():
    results = COLD + SOUP + region("tea", "Aspect") + relation("cold", "soup") + relation("tea", "cold")
    assert pairs(task(results)) == [("soup", [6, 10], "cold"), ("tea", [15, 18], "cold")]


def test_a_lone_phrase_is_implicit_and_a_lone_aspect_is_dropped():
    assert pairs(task(COLD)) == [("NULL", None, "cold")]
    assert pairs(task(SOUP)) == []


def test_the_words_count_where_the_offsets_have_slipped():
    results = COLD + region("soup", "Aspect", shift=1) + relation("cold", "soup")
    assert pairs(task(results)) == [("soup", None, "cold")]


def test_which_annotation_counts():
    assert from_studio(task()) is None
    assert from_studio(task({"result": COLD, "was_cancelled": True})) is None
    older, newer = {"result": COLD, "updated_at": "2026-01-01"}, {"result": [], "updated_at": "2026-02-01"}
    assert pairs(task(newer, older)) == []
    assert len(pairs(task(older | {"ground_truth": True}, newer))) == 1


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        (task(region("cold", "Opinion", valence=3)), "'cold' has no arousal"),
        (task(region("cold", "Opinion", valence=30, arousal=5)), "valence of 'cold' is 30"),
        (task(COLD + SOUP), "neither 'soup' nor 'cold' has a relation"),
        (task(COLD + relation("cold", "gone")), "region that is not there"),
        (task(SOUP + region("tea", "Aspect") + relation("soup", "tea")), "Join an Opinion to an Aspect"),
        (task(region("soup", "PERSON")), "label 'PERSON'"),
        (task() | {"annotations": "none"}, "wrong type"),
        (task(COLD) | {"data": {"image": "a.png"}}, "lacks 'text'"),
    ],
)
def test_a_malformed_task_names_its_cause(tmp_path, row, cause):
    (tmp_path / "done.json").write_text(json.dumps([row]))
    with pytest.raises(InputError, match=f"done.json.*task 4: .*{cause}"):
        read_labelled(tmp_path / "done.json")
