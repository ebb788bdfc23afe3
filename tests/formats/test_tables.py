"""Tables as spreadsheets and databases save them."""

import csv
import datetime
import decimal
import io

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hybrid.errors import InputError
from hybrid_data import SAMPLE
from tests.formats.support import rows_of, saved, texts_of, workbook

TABLE = [
    ["review_id", "stars", "review"],
    ["007", "5", 'Good, "very"; good\nsoup'],
    ["007", "1", "Чай | плохой"],
]
EXPECTED = [("007", TABLE[1][2], {"stars": "5"}), ("007", TABLE[2][2], {"stars": "1"})]


def as_csv(rows, separator=","):
    file = io.StringIO()
    csv.writer(file, delimiter=separator).writerows(rows)
    return file.getvalue()


def read(path, **options):
    return [(row.id, row.text, row.columns) for row in rows_of(path, **options)]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        *(("a.csv", as_csv(TABLE, separator)) for separator in ",;\t|"),
        ("a.csv", "\ufeffsep=;\r\n" + as_csv(TABLE, ";")),
        ("a.csv", as_csv([["Reviews"], ["Exported", "1 May"], [], *TABLE[:2], ["", "", ""], TABLE[2], []])),
        ("a.csv", as_csv([[" Review ID", "stars ", "REVIEW"], *TABLE[1:]])),
        ("a.csv", as_csv([["", *row, ""] for row in TABLE])),
        ("a.csv", as_csv([*TABLE[:2], TABLE[0], TABLE[2]])),
        ("a.txt", as_csv(TABLE, "\t").encode("utf-16")),
        ("export", as_csv(TABLE)),
    ],
)
def test_a_saved_variant_gives_the_clean_file_s_rows(tmp_path, name, content):
    assert read(saved(tmp_path, name, content)) == EXPECTED


@settings(max_examples=60, derandomize=True, deadline=None)
@given(
    st.lists(st.text(st.sampled_from('a1 ,;|\t"\r\n\u2028é')), min_size=1, max_size=5),
    st.sampled_from(",;\t|"),
)
def test_any_text_survives_any_separator(tmp_path_factory, texts, separator):
    content = as_csv([("ID", "Text"), *enumerate(texts)], separator)
    assert texts_of(saved(tmp_path_factory.getbasetemp(), "any.csv", content)) == texts


def test_the_sample_export():
    first, *rest = rows_of(SAMPLE / "reviews.csv")
    assert (first.id, first.columns) == ("001", {"month": "2026-07", "product": "Bistro", "stars": "5"})
    assert len(rest) == 71


@pytest.mark.parametrize(
    ("content", "texts"),
    [
        ("review\nGood, but slow\nCold, sadly, yes\nOK\n", ["Good, but slow", "Cold, sadly, yes", "OK"]),
        ('id\ttext\n1\t"Fresh" it was not\n', ['"Fresh" it was not']),
        ('id, text\n1, "Good, hot"\n', ["Good, hot"]),
        (",review\n0,Good\n1,Bad\n", ["Good", "Bad"]),
        ("kind,said\nreview,The soup was too salty\n", ["The soup was too salty"]),
    ],
)
def test_the_text_is_found(tmp_path, content, texts):
    assert texts_of(saved(tmp_path, "a.csv", content)) == texts


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("pros,cons\nThe soup was so good,The tea was so bad\n", "--text-column one of 'pros', 'cons'"),
        ("review,review\nGood,Bad\n", r"'review', 'review \(2\)'"),
        ("name,stars\nAl,5\n", "no column looks like reviews"),
        ("1,The soup was so good\n2,The tea was so bad\n", "line 1: .* Add a header row"),
        ("1,review,The soup was so good\n2,review,The tea was so bad\n", "line 1: .* Add a header row"),
        ("Good soup\nThe tea was so bad\n", "line 1: .* Add a header row"),
        ('id,text\n1,Fine\n2,"Good\n3,Bad\n', "line 3: a quote is not closed"),
    ],
)
def test_what_is_ambiguous_is_refused(tmp_path, content, message):
    with pytest.raises(InputError, match=message):
        rows_of(saved(tmp_path, "a.csv", content))


def test_a_row_that_does_not_fit_fails_alone(tmp_path):
    rows = rows_of(saved(tmp_path, "a.csv", 'id,text\n1,Good, but slow\n2,"So" so\n3,Fine\n'))
    assert "line 2: this row has 3 cells" in rows[0].error and "line 3: a quote" in rows[1].error
    assert (rows[2].id, rows[2].text, rows[2].error) == ("3", "Fine", None)


def test_columns_that_are_named_leave_the_usual_ones_as_they_are(tmp_path):
    path = saved(tmp_path, "a.csv", "ID,Text,Key,How was it for you?,lang\n1,Hi,k,Good,EN\n")
    (row,) = rows_of(path, text_column="how was it for you?", id_column="key")
    assert (row.id, row.text, row.lang, row.columns) == (
        "k",
        "Good",
        "EN",
        {"input_ID": "1", "input_Text": "Hi"},
    )


def test_a_workbook_s_cells_keep_their_meaning(tmp_path):
    rows = [
        [],
        ["", "Reviews in May"],
        ["", "ID", "Day", "Review"],
        ["", 7, datetime.date(2026, 5, 1), 10],
        ["", "007", 1.5],
    ]
    path = workbook(tmp_path / "a.xlsx", Notes=[["About"], ["Nothing"]], May=rows, Empty=[])
    assert read(path) == [(7, "10", {"Day": "2026-05-01"}), ("007", "", {"Day": 1.5})]


def test_a_fault_in_a_workbook_names_the_sheet_s_own_row(tmp_path):
    with pytest.raises(InputError, match="line 3: "):
        rows_of(workbook(tmp_path / "a.xlsx", May=[[], [], [1, "The soup was so good"]]))


def test_one_of_several_sheets_must_be_chosen(tmp_path):
    path = workbook(tmp_path / "a.xlsx", May=TABLE[:2], June=TABLE)
    with pytest.raises(InputError, match=r"--sheet one of \['May', 'June'\]"):
        rows_of(path)
    assert read(path, sheet="june") == EXPECTED


def test_parquet_s_types_become_json_s(tmp_path):
    columns = {
        "text": ["Good", None],
        "at": pa.array([1, None], pa.timestamp("ns")),
        "price": [decimal.Decimal("1.50"), None],
        "more": [{"on": [datetime.date(2026, 5, 1)]}, None],
        "score": [float("nan"), 1.0],
    }
    pq.write_table(pa.table(columns), tmp_path / "a.parquet")
    assert read(tmp_path / "a.parquet") == [
        (
            "1",
            "Good",
            {
                "at": "1970-01-01 00:00:00.000000001",
                "price": "1.50",
                "more": {"on": ["2026-05-01"]},
                "score": None,
            },
        ),
        ("2", "", {"at": None, "price": None, "more": None, "score": 1.0}),
    ]


@pytest.mark.parametrize(("name", "content"), [("a.xlsx", b"PK\x03\x04cut"), ("a.parquet", b"PAR1cut")])
def test_a_damaged_file_is_named(tmp_path, name, content):
    with pytest.raises(InputError, match=f"{name}: .* cannot be read"):
        rows_of(saved(tmp_path, name, content))
