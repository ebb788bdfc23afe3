import json
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hybrid.errors import InputError
from hybrid.evaluation import details
from hybrid.evaluation.files import Comparison, compare_files
from hybrid.evaluation.metrics import oddities, scores, tally
from hybrid.evaluation.mistakes import sort_predictions
from hybrid.records import Opinion

CASES = [
    json.loads(line) for line in (Path(__file__).parents[1] / "cases/scores.jsonl").read_bytes().splitlines()
]
ODD = ("duplicate-prediction", "duplicate-gold", "va-out-of-range", "repeated-aspect-takes-the-last")
SOUP = Opinion("soup", "too salty", "FOOD#QUALITY", 3, 6)
scale = st.floats(1, 9)
opinions = st.lists(
    st.builds(
        Opinion, st.sampled_from("abc"), st.sampled_from("xy"), st.sampled_from(["A#B", "A#C"]), scale, scale
    ),
    max_size=5,
    unique_by=lambda opinion: opinion.key("3"),
)


def written(folder, **files):
    for name, rows in files.items():
        (folder / f"{name}.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    return [folder / f"{name}.jsonl" for name in files]


@pytest.mark.parametrize("case", CASES, ids=lambda case: f"{case['name']}-{case['task']}")
def test_equal_to_the_official_scorer(case, tmp_path):
    task, rows, _ = compare_files(*written(tmp_path, pred=case["pred"], gold=case["gold"]))
    assert task == str(case["task"])
    assert scores(rows, task) == pytest.approx(case["expect"], abs=1e-8)
    assert bool(oddities(rows, task)) == (
        case["name"] in ODD or (case["name"], task) == ("same-pair-two-categories", "2")
    )


@settings(derandomize=True, max_examples=80, deadline=None)
@given(opinions, opinions)
def test_cf1_is_symmetric_bounded_and_blind_to_order(ours, theirs):
    f1 = tally(ours, theirs, "3").f1
    assert 0 <= f1 <= 1
    assert f1 == pytest.approx(tally(theirs, ours[::-1], "3").f1)
    assert tally(ours, ours, "3").f1 == bool(ours)
    found = sort_predictions(ours, theirs, "3")
    assert len(found.matches) == tally(ours, theirs, "3").matched
    assert len(found.matches + found.similar + found.misses) == len(theirs)
    assert len(found.matches + found.similar + found.over_detections) == len(ours)


def test_polarity_tasks_match_by_place_where_both_sides_have_one():
    first, second = (
        Opinion("soup", "bad", polarity="negative", aspect_span=s, opinion_span=(5, 8))
        for s in ((0, 4), (9, 13))
    )
    assert tally([first], [second], "aste").f1 == 0
    assert tally([Opinion("Soup", "bad", polarity="negative")], [second], "aste").f1 == 1


def test_details_and_significance():
    near = Opinion("the soup", "salty", "FOOD#GENERAL", 3, 6, confidence=0.9)
    worse, better = (Comparison("3", [([ours], [SOUP])] * 30 + [([], [SOUP])], []) for ours in (near, SOUP))
    assert details.details(worse) == pytest.approx(
        {"F1_low": 0, "F1_high": 0, "SimilarF1": 60 / 61, "ECE": 0.9}
    )
    assert details.against(better, worse) == pytest.approx(
        {"F1_other": 0, "p_bootstrap": 0, "p_t_test": 0}, abs=1e-6
    )
    assert details.against(better, better)["p_bootstrap"] == 1


def test_files_that_do_not_belong_together_are_refused(tmp_path):
    case = next(case for case in CASES if case["name"] == "plain")
    with pytest.raises(InputError, match="row b does not rate 'soup'"):
        compare_files(*written(tmp_path, pred=case["pred"][:1], gold=case["gold"]))
    with pytest.raises(InputError, match="no ID here is also in"):
        compare_files(*written(tmp_path, pred=case["pred"][:1], gold=case["gold"][1:]))
    with pytest.raises(InputError, match="line 1: an opinion has no Opinion, which task 2 needs"):
        compare_files(*written(tmp_path, pred=case["pred"], gold=case["gold"]), "2")


def test_the_command(tmp_path, hybrid_command):
    case = next(case for case in CASES if case["name"] == "duplicate-gold")
    files = written(tmp_path, pred=case["pred"], gold=case["gold"])
    done = hybrid_command("evaluate", *files, "--json")
    assert json.loads(done.stdout) == pytest.approx(case["expect"])
    assert "can push a score above 1" in done.stderr
    refused = hybrid_command("evaluate", tmp_path / "none.jsonl", files[1])
    assert refused.returncode == 2 and "none.jsonl" in refused.stderr and "Traceback" not in refused.stderr
