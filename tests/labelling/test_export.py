"""Exports, corrected and read back as `finetune --train` reads them."""

import csv
import json
from dataclasses import replace
from xml.etree import ElementTree

import pytest

from hybrid.errors import InputError
from hybrid.formats.labelled import read_labelled
from hybrid.labelling.export import export_rows
from hybrid.records import Opinion
from tests.report.support import REVIEWS, for_task, record, written

AWKWARD = record(
    "007",
    "=😀 Soup and 𠮷野家 tea:\nboth great. Cheap. Oh, the view",
    ("Soup", "great", "FOOD#QUALITY", 7.25, 0.1),
    ("𠮷野家 tea", "great", "DRINKS#QUALITY", 6.5),
    ("NULL", "Cheap", "RESTAURANT#PRICES"),
    ("view", "NULL", "LOCATION#GENERAL"),
    ("NULL", "NULL", "RESTAURANT#GENERAL"),
)


def accepted(out):
    """Submits Label Studio's pre-annotations as they are. A spreadsheet needs nothing."""
    if out.suffix == ".json":
        tasks = json.loads(out.read_text("utf-8"))
        done = [{"data": task["data"], "annotations": task["predictions"]} for task in tasks]
        out.write_text(json.dumps([*done, {"data": tasks[0]["data"], "annotations": []}]))
    return read_labelled(out)


def labels(rows):
    return {
        (row.id, row.text, row.lang, row.domain): [replace(o, confidence=None) for o in row.opinions]
        for row in rows
    }


@pytest.mark.parametrize("name", ["fix.csv", "fix.xlsx", "fix.json"])
def test_round_trip(tmp_path, name):
    export_rows(written(tmp_path / "pred.jsonl", [*REVIEWS, AWKWARD]), tmp_path / name, 10)
    rows = accepted(tmp_path / name)
    assert labels(rows) == labels([*REVIEWS[:4], AWKWARD])
    assert (rows[0].text, len(rows)) == (AWKWARD.text, 5)


@pytest.mark.parametrize("name", ["fix.csv", "fix.json"])
@pytest.mark.parametrize("task", ["1", "2", "aste"])
def test_round_trip_of_other_tasks(tmp_path, name, task):
    predictions = written(tmp_path / "pred.jsonl", [for_task(task)])
    export_rows(predictions, tmp_path / name, 10)
    [before], [after] = read_labelled(predictions), accepted(tmp_path / name)
    assert after.task == task
    assert [replace(o, aspect_span=None, opinion_span=None) for o in after.opinions] == list(before.opinions)


def test_a_corrected_valence_leaves_no_stale_polarity(tmp_path):
    wrong = Opinion("soup", "Cold", "FOOD#QUALITY", 7.25, 6.0, "positive", 0.4)
    out = tmp_path / "fix.csv"
    export_rows(
        written(tmp_path / "pred.jsonl", [replace(record("1", "Cold soup."), opinions=(wrong,))]), out, 1
    )
    out.write_bytes(out.read_bytes().replace(b"7.25", b"2.5"))
    [corrected] = read_labelled(out)[0].opinions
    assert (corrected.valence, corrected.polarity) == (2.5, None)


def test_a_spreadsheet_corrected_as_the_manual_says(tmp_path):
    out = tmp_path / "fix.csv"
    export_rows(written(tmp_path / "pred.jsonl", REVIEWS[:2]), out, 2)
    with out.open(encoding="utf-8-sig", newline="") as file:
        lines = {line["Aspect"]: line for line in csv.DictReader(file)}
    added = {"Aspect": "NULL", "Category": "SERVICE#GENERAL", "Opinion": "rude", "Valence": 3, "Arousal": 7}
    with out.open("w", encoding="utf-8", newline="") as file:
        table = csv.DictWriter(file, lines["soup"])
        table.writeheader()
        table.writerows(
            [lines["soup"] | {"Aspect": "Tasty soup"}, added, lines["Soup"] | dict.fromkeys(added)]
        )
    assert {row.id: [(o.aspect, o.aspect_span) for o in row.opinions] for row in read_labelled(out)} == {
        "007": [("Tasty soup", None), ("NULL", None)],
        "2": [],
    }


def test_the_command_writes_a_config_that_offers_what_the_tasks_use(tmp_path, hybrid_command):
    written(tmp_path / "pred.jsonl", [AWKWARD, *REVIEWS])
    (tmp_path / "own.yaml").write_text("domain: restaurant\ncategories: [R&D#GENERAL]\n")
    done = hybrid_command(
        "export", "pred.jsonl", "-o", "t.json", "--rows", 1, "--taxonomy", "own.yaml", cwd=tmp_path
    )
    assert done.returncode == 0, done.stderr
    assert "t.json and t.xml: 1 of 6 rows" in done.stderr
    config = ElementTree.parse(tmp_path / "t.xml")
    offered = {choice.get("value") for choice in config.iter("Choice")}
    assert {"R&D#GENERAL", "AMBIENCE#GENERAL"} <= offered
    [task] = json.loads((tmp_path / "t.json").read_text("utf-8"))
    for result in task["predictions"][0]["result"]:
        if (kind := result["type"]) != "relation":
            control = config.find(f".//{kind.title()}[@name='{result['from_name']}']")
            assert control.get("toName") == result["to_name"]
            assert kind == "number" or result["value"][kind][0] in {option.get("value") for option in control}


@pytest.mark.parametrize(
    ("rows", "out", "cause"),
    [
        (REVIEWS, "fix.txt", "name the output"),
        (REVIEWS, "earlier.json", "may hold corrections"),
        (REVIEWS[4:], "fix.csv", "nothing to correct"),
        ([for_task("aope")], "fix.csv", "cannot learn"),
    ],
)
def test_refusals(tmp_path, rows, out, cause):
    (tmp_path / "earlier.xml").write_text("<View/>")
    with pytest.raises(InputError, match=cause):
        export_rows(written(tmp_path / "pred.jsonl", rows), tmp_path / out, 5)
    assert not (tmp_path / out).exists()


def test_overwrite_replaces_an_export_but_never_the_input(tmp_path):
    predictions, out = written(tmp_path / "pred.jsonl", REVIEWS), tmp_path / "fix.csv"
    out.write_text("earlier")
    export_rows(predictions, out, 2, overwrite=True)
    assert len(read_labelled(out)) == 2
    with pytest.raises(InputError, match="never overwritten"):
        export_rows(out, out, 1, overwrite=True)
