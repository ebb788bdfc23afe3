import csv
import json
import random

import pytest
from typer.testing import CliRunner

from hybrid.cli.main import app
from hybrid.errors import InputError
from hybrid.evaluation.raters import ordinal_alpha
from hybrid.formats.workbooks import write_workbook


def evaluate(*arguments):
    done = CliRunner().invoke(app, ["evaluate", "--json", *map(str, arguments)], catch_exceptions=False)
    return json.loads(done.stdout or "null")


def labels(path, **opinions):
    rows = [
        {
            "ID": key,
            "Text": "=The soup was too salty.",
            "Quadruplet": [{"Aspect": "soup", "Category": "FOOD#QUALITY", "Opinion": opinion, "VA": va}],
        }
        for key, (opinion, va) in opinions.items()
    ]
    path.write_text("\n".join(map(json.dumps, rows)))
    return path


def test_alpha_equals_krippendorffs_worked_example():
    """From "Computing Krippendorff's Alpha-Reliability" (2011): four observers, twelve units, some unrated."""
    units = "111 2232 3333 3333 2222 1234 4444 1121 2222 555 11 3".split()  # noqa: SIM905
    assert ordinal_alpha([list(map(int, unit)) for unit in units]) == pytest.approx(0.815, abs=5e-4)


@pytest.mark.parametrize("seed", range(5))
def test_alpha_is_one_for_agreement_near_zero_for_chance_and_blind_to_the_scales_direction(seed):
    rng = random.Random(seed)
    units = [rng.choices(range(1, 6), k=rng.randint(1, 4)) for _ in range(600)]
    assert abs(ordinal_alpha(units)) < 0.12
    assert ordinal_alpha([[6 - rating for rating in unit] for unit in units]) == pytest.approx(
        ordinal_alpha(units)
    )
    assert ordinal_alpha([unit[:1] * 2 for unit in units]) == 1
    assert ordinal_alpha([[3, 3], [4]]) is None


def test_agreement_is_on_shared_rows_and_leaves_va_aside(tmp_path):
    one = labels(tmp_path / "one.jsonl", a=("too salty", "3#6"), b=("salty", "3#6"), c=("salty", "3#6"))
    two = labels(tmp_path / "two.jsonl", a=("too salty", "1#9"), b=("too salty", "3#6"))
    three = labels(tmp_path / "three.jsonl", a=("too salty", "3#6"))
    table = evaluate("--agreement", one, two, three)
    assert table[f"{one} and {two}"] == {"Rows": 2, "ExactF1": 0.5, "SimilarF1": 1}
    assert table["Mean"]["ExactF1"] == pytest.approx(2.5 / 3)
    with pytest.raises(InputError, match="once"):
        evaluate("--agreement", one, one)


@pytest.fixture
def sheet(tmp_path):
    predictions = labels(tmp_path / "p.jsonl", **{str(n): ("salty", f"{n}#6") for n in range(1, 6)})
    evaluate(predictions, "--rating-sheet", tmp_path / "sheet.csv", "--rows", 3)
    with pytest.raises(InputError, match="may hold ratings"):
        evaluate(predictions, "--rating-sheet", tmp_path / "sheet.csv")
    with (tmp_path / "sheet.csv").open(encoding="utf-8-sig") as file:
        return list(csv.reader(file))


def filled(path, sheet, ratings, delimiter=","):
    rows = [[*row[:-1], rating] for row, rating in zip(sheet[1:], ratings, strict=True)]
    if path.suffix == ".xlsx":
        write_workbook(path, sheet[0], rows[::-1])
    else:
        with path.open("w", encoding="utf-8", newline="") as file:
            csv.writer(file, delimiter=delimiter).writerows([sheet[0], *rows])
    return path


def test_sheets_come_back_sorted_resaved_and_half_filled(sheet, tmp_path):
    assert sheet[1][1].startswith("'=")
    one = filled(tmp_path / "one.xlsx", sheet, [5, 2, 4])
    two = filled(tmp_path / "two.csv", sheet, ["５", "2,0", " "], ";")
    assert evaluate("--ratings", one, two) == {
        "Items": 3,
        "Ratings": 5,
        "Mean": 3.6,
        "Share_4_or_5": 0.6,
        "Alpha": 1,
    }


@pytest.mark.parametrize(
    ("ratings", "cause"),
    [([1, 6, 1], "'6'"), ([1, "good", 1], "'good'"), ([1, 3.5, 1], "3.5"), ([""] * 3, "nothing")],
)
def test_a_bad_sheet_is_refused(sheet, tmp_path, ratings, cause):
    with pytest.raises(InputError, match=cause):
        evaluate("--ratings", filled(tmp_path / "one.csv", sheet, ratings))
