import pytest

from hybrid.errors import InputError
from hybrid.report import breakdown, reviews, summary
from hybrid.report.contents import gather
from tests.report.support import REVIEWS, record, written


@pytest.fixture
def contents(tmp_path):
    def make(rows, gold=None, by=(), held=100):
        labels = gold and written(tmp_path / "gold.jsonl", gold)
        return gather(written(tmp_path / "pred.jsonl", rows), labels, by, held)

    return make


def groups(contents, name):
    column = next(column for column in contents["columns"] if column["name"] == name)
    return [(group["name"], group["rows"]) for group in column["groups"]]


def test_the_figures(contents):
    found = contents(REVIEWS)
    assert found["statuses"] == {"ok": 3, "empty": 1, "failed": 1}
    assert found["topics"] == [
        {"name": "FOOD#QUALITY", "opinions": 3, "positive": 2, "negative": 1, "valence": 6.0},
        {"name": "SERVICE#GENERAL", "opinions": 1, "positive": 0, "negative": 1, "valence": 2.0},
    ]
    assert [(t["name"], t["opinions"], t["phrases"]) for t in found["praise"]] == [
        ("soup", 2, ["tasty", "lovely"])
    ]
    assert [term["name"] for term in found["complaints"]] == ["waiter", "суп"]
    assert {dot["cell"] for dot in found["plane"]} == {(8, 6), (2, 6), (7, 6), (3, 6)}
    assert groups(found, "day") == [("2026-07", 3), ("2026-08", 1), ("(blank)", 1)]
    north = found["columns"][0]["groups"][0]
    assert (north["name"], north["valence"], north["complaint"]) == ("North", 5.67, "SERVICE#GENERAL")


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        (["2026-07-03T10:00:00Z", "2026/7/4", "2025年12月1日"], [("2025-12", 1), ("2026-07", 2)]),
        (["03.07.2026", "30.07.2026 12:00", "n/a"], [("2026-07", 2), ("n/a", 1)]),
        (["03/07/2026", "30/07/2026"], [("2026-07", 2)]),
        (["03/07/2026", "3/30/2026"], [("2026-03", 2)]),
        (["03/07/2026", "04/07/2026"], [("03/07/2026", 1), ("04/07/2026", 1)]),
        ([10, 9, -1, 9], [("-1", 1), ("9", 2), ("10", 1)]),
    ],
)
def test_dates_go_by_month_and_numbers_in_order(contents, values, expected):
    found = contents([record("1", "Fine.", when=value) for value in values], by=["When"])
    assert groups(found, "when") == expected
    assert {review["groups"][0] for review in found["reviews"]} == {name for name, _ in expected}


def test_only_columns_that_group_are_offered_unless_named(contents, monkeypatch):
    monkeypatch.setattr(breakdown, "MOST_VALUES", 5)
    monkeypatch.setattr(breakdown, "MOST_NAMED_VALUES", 8)
    rows = [
        record("1", "Fine.", user=f"u{n}", site="web", **({"late": "x"} if n > 5 else {})) for n in range(10)
    ]
    assert [column["name"] for column in contents(rows)["columns"]] == ["late"]
    found = contents(rows, by=["user"])
    assert [column["name"] for column in found["columns"]] == ["user", "late"]
    assert groups(found, "user")[-1] == ("(all others)", 2)
    assert groups(found, "late") == [("x", 4), ("(blank)", 6)]
    with pytest.raises(InputError, match=r"names city, but .* user, site"):
        contents(rows, by=["city"])


def test_a_large_file_is_counted_whole_and_sampled(contents, monkeypatch):
    monkeypatch.setattr(summary, "_ROOM", 20)
    rows = [record(n, f"good soup, good dish{n}", ("soup", "good"), (f"dish{n}", "good")) for n in range(400)]
    found = contents(rows, held=30)
    assert (found["rows"], found["total"]["opinions"], found["exact"]) == (400, 800, False)
    assert (found["praise"][0]["name"], found["praise"][0]["opinions"]) == ("soup", 400)
    assert len(found["praise"]) <= 20
    ids = [int(review["id"]) for review in found["reviews"]]
    assert len(ids) == 30 and ids == sorted(ids) and ids[0] < 100 and ids[-1] > 300
    monkeypatch.setattr(reviews, "MOST_CHARACTERS", 100)
    assert len(contents(rows, held=30)["reviews"]) == 4


def test_errors_by_kind_for_a_submission_without_texts_or_spans(contents):
    text = "Very tasty soup, dull wine, rude waiter, nice view, fair bill, loud music."
    gold = record(
        "1",
        text,
        ("soup", "Very tasty"),
        ("wine", "dull", "DRINKS#QUALITY"),
        ("waiter", "rude", "SERVICE#GENERAL", 2.0),
        ("view", "nice"),
        ("bill", "fair"),
    )
    ours = record(
        "1",
        text,
        ("soup", "tasty"),
        ("wine", "dull", "DRINKS#PRICES"),
        ("waiter", "rude", "SERVICE#GENERAL", 7.0),
        ("view", "nice"),
        ("music", "loud"),
    )
    bare = [{k: v for k, v in o.to_json().items() if "Span" not in k} for o in ours.opinions]
    found = contents([{"ID": "1", "Quadruplet": bare}], gold=[gold])
    kinds = {kind["name"]: kind for kind in found["gold"]["kinds"]}
    assert {
        name: [(example.get("predicted") or example["gold"])["Aspect"] for example in kind["examples"]]
        for name, kind in kinds.items()
    } == {
        "Right": ["view"],
        "VA far off": ["waiter"],
        "Wrong category": ["wine"],
        "Other words": ["soup"],
        "Missed": ["bill"],
        "Not in the gold": ["music"],
    }
    assert found["gold"]["scores"]["cF1"] == pytest.approx((2 - 5 / 128**0.5) / 5)
    assert found["reviews"][0]["text"] == text
    assert found["reviews"][0]["opinions"][0]["AspectSpan"] == [11, 15]
