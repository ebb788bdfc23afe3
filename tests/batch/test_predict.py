"""The `predict` command: its records, its options and its refusals."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from hybrid.evaluation.files import compare_files
from hybrid.evaluation.metrics import scores
from hybrid.formats.results import read_records

SOUP = "The soup was good."
ENGLISH = "--lang", "en"


def lines(*rows):
    return "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows).encode()


def test_identical_reviews_each_get_a_record_and_are_read_once(predict, voter):
    ids = [f"r{n}" for n in range(20)]
    result = predict("-", *ENGLISH, "--chunk-rows", 3, stdin=lines(*({"ID": id, "Text": SOUP} for id in ids)))
    assert [(r["ID"], r["Quadruplet"][0]["Aspect"]) for r in result.records] == [(id, "soup") for id in ids]
    assert voter.batches == [[SOUP]]
    assert result.status == 0 and "20 rows: 20 ok, 0 empty, 0 partial, 0 failed." in result.err


def test_a_bad_row_fails_alone(predict):
    rows = [
        {"Text": SOUP},
        {"Text": None},
        {"Text": 5},
        {"Text": "a" * 100_001},
        {"Text": SOUP, "Lang": "fr"},
    ]
    result = predict("-", *ENGLISH, stdin=lines(*rows) + b'{"Text": "cut\n' + lines({"Text": ""}))
    assert [r["Status"] for r in result.records] == ["ok", *["failed"] * 5, "empty"]
    assert [r["ID"] for r in result.records] == list("1234567")
    assert "standard input, line 6: this is not valid JSON" in result.records[5]["Error"]
    assert result.status == 1 and "ID 2: standard input, line 2" in result.err


def test_unicode_line_separators_stay_in_one_record(predict):
    text = "Soup was good\u2028tea was bad\u2029and\x85so on"
    assert [r["Text"] for r in predict("-", *ENGLISH, stdin=lines({"Text": text})).records] == [text]


def test_utf8_under_an_ascii_locale(system):
    command = [sys.executable, "-m", "tests.batch.keyword_system", "predict", "-", "--system", system]
    env = os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    done = subprocess.run(
        [*command, "--lang", "ru"],
        input="\ufeffСуп was good\n".encode(),
        capture_output=True,
        env=env,
        cwd=Path(__file__).parents[2],
    )
    assert '"Aspect": "Суп"' in done.stdout.decode()


def test_a_row_s_own_language_comes_before_the_flag_and_that_before_the_file_s_name(predict, tmp_path):
    path = tmp_path / "rus_hotel_test_task2.jsonl"
    path.write_bytes(lines({"Text": SOUP, "Domain": "laptop", "Lang": "ru"}, {"Text": SOUP}))
    routes = [[(r["Lang"], r["Domain"]) for r in predict(path, *flags).records] for flags in ((), ENGLISH)]
    assert routes == [[("rus", "laptop"), ("rus", "hotel")], [("rus", "laptop"), ("eng", "hotel")]]
    assert "Triplet" in predict(path).records[0]


def test_given_aspects_ask_for_task_1(predict):
    stdin = lines({"Text": SOUP, "Aspect": ["Soup", "NULL"]})
    (record,) = predict("-", *ENGLISH, stdin=stdin).records
    assert [entry["Aspect"] for entry in record["Aspect_VA"]] == ["Soup", "NULL"] and "Aspect" not in record
    assert "Quadruplet" in predict("-", *ENGLISH, "--task", 3, stdin=stdin).records[0]


def test_gold_rows_are_not_split_and_their_labels_do_not_come_through(predict, voter, tmp_path):
    text = f"{SOUP} We left."
    label = {"Aspect": "soup", "Category": "FOOD#QUALITY", "Opinion": "good", "VA": "7.50#6.00"}
    (gold := tmp_path / "gold.jsonl").write_bytes(lines({"ID": 7, "Text": text, "Quadruplet": [label]}))
    (record,) = predict(gold, *ENGLISH, "--task", 2).records
    assert list(record) == ["ID", "Text", "Lang", "Domain", "Status", "Triplet"] and record["ID"] == 7
    assert voter.batches == [[text]]
    predict(gold, *ENGLISH, "-o", "out.xlsx")
    assert scores(compare_files(tmp_path / "out.xlsx", gold).rows, "3")["cF1"] == 1


@pytest.mark.parametrize("suffix", [".jsonl", ".json", ".csv", ".tsv", ".xlsx", ".parquet"])
def test_our_output_can_be_predicted_again(predict, tmp_path, suffix):
    stdin = lines(
        {"Text": f"{SOUP} Tea was bad.", "Status": "new", "category": "x"},
        {"Text": "We left.", "Status": "old", "category": "y"},
    )
    first = predict("-", *ENGLISH, stdin=stdin).records
    assert predict("-", *ENGLISH, "-o", f"out{suffix}", stdin=stdin).status == 0
    assert [record.to_json() for record in read_records(tmp_path / f"out{suffix}")] == first
    assert predict(f"out{suffix}").records == first
    assert first[0]["input_Status"] == "new"


def test_aste_lines_come_back_as_aste_lines(predict, tmp_path):
    line = "The soup was good . Tea was bad .####[([1], [3], 'POS'), ([5], [7], 'NEG')]\n"
    assert predict("-", *ENGLISH, "--task", "aste", "-o", "out.txt", stdin=line.encode()).status == 0
    assert (tmp_path / "out.txt").read_text() == line


def test_the_table_shows_markup_and_escapes_as_text(predict):
    result = predict(
        "-", *ENGLISH, "--table", stdin=lines({"ID": "[red]\x1b[2J", "Text": SOUP}, {"Text": None})
    )
    assert "[red]\ufffd[2J" in result.out and "\x1b" not in result.out
    assert "7.50#6.00" in result.out and "this row has no text" in result.out


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["missing.csv"], "missing.csv: cannot be read"),
        (["reviews.jsonl", "-o", "./reviews.jsonl"], "this is the input"),
        ([".", "-o", "out.jsonl"], "in the input's folder"),
        (["reviews.jsonl", "-o", "system"], "not a file"),
        (["reviews.jsonl", "-o", "out.pdf"], "extension picks the format"),
        (["reviews.jsonl", "-o", "out.txt"], "--task aste"),
        (["reviews.jsonl", "--lang", "fr"], "not the language 'fr'"),
        (["reviews.jsonl", "--task", "9"], "not 9"),
        (["reviews.jsonl", "--text-column", "body"], "no column 'body'"),
        (["reviews.jsonl", "--ray", "local"], "--ray needs -o"),
    ],
)
def test_bad_usage_is_refused_before_any_work(predict, voter, reviews, arguments, message):
    before = reviews(2).read_bytes()
    result = predict(*arguments)
    assert result.status == 2 and message in result.err
    assert not voter.batches and Path("reviews.jsonl").read_bytes() == before
    assert sorted(path.name for path in Path().iterdir()) == ["reviews.jsonl", "system"]
