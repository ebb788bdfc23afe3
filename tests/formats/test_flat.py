"""Flat tables of opinions: written, corrected and read back."""

import csv
import zipfile

import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hybrid.errors import InputError
from hybrid.formats import workbooks
from hybrid.formats.labelled import read_labelled
from hybrid.formats.results import read_records
from hybrid.records import Opinion, Record
from tests.formats.support import saved, write_records

SOUP = Opinion("soup", "good", "FOOD#QUALITY", 7.5, 6.0, "positive", 0.9, (0, 4), (5, 9))
IMPLICIT = Opinion("NULL", "good", "FOOD#PRICES", 7.0, 5.0, "positive", 0.5, None, (5, 9))
RECORDS = [
    Record("007", "soup good", "eng", "restaurant", "3", "ok", (SOUP, IMPLICIT), columns={"Category": "x"}),
    Record("007", "soup good", "eng", "restaurant", "3", "partial", (SOUP,), "down", {"Category": "y"}),
    Record("3", "", None, None, "3", "empty", columns={"Category": "z"}),
    Record("4", "Bon", "fr", None, "3", "failed", error="French", columns={"Category": "z"}),
]
FLAT = [".csv", ".tsv", ".xlsx", ".parquet"]
HEADER = "ID,Text,Aspect,Category,Opinion,Valence,Arousal\n"


def plain(text, **columns):
    return Record("1", text, None, None, "3", "empty", columns=columns)


@pytest.mark.parametrize("suffix", FLAT)
def test_records_come_back_as_they_were(tmp_path, suffix):
    back = list(read_records(write_records(tmp_path / f"a{suffix}", RECORDS)))
    assert [(r.id, r.text, r.lang, r.status, r.opinions, r.error) for r in back] == [
        (r.id, r.text, r.lang, r.status, r.opinions, r.error) for r in RECORDS
    ]
    assert [r.columns for r in back] == [{"input_Category": value} for value in "xyzz"]
    assert [row.failed for row in read_labelled(tmp_path / f"a{suffix}")] == [False, False, False, True]


@pytest.mark.parametrize(
    ("task", "opinion"),
    [
        ("1", Opinion("soup", valence=7.0, arousal=5.0)),
        ("2", Opinion("soup", "good", valence=7.0, arousal=5.0)),
        ("aste", Opinion("soup", "good", polarity="neutral")),
        ("aope", Opinion("soup", "good")),
        ("aesc", Opinion("soup", polarity="neutral")),
    ],
)
def test_each_task_s_table_is_read_as_that_task(tmp_path, task, opinion):
    record = Record("1", "soup good", None, None, task, "ok", (opinion,), columns={"category": "mine"})
    assert list(read_records(write_records(tmp_path / "a.csv", [record], task))) == [record]


@settings(max_examples=40, derandomize=True, deadline=None)
@given(
    st.lists(st.sampled_from([*"='-+@ \t\r\n\",a1\x01é", "<r>", "</r>", "_x0041_"]), max_size=6).map("".join),
    st.sampled_from(FLAT),
)
def test_any_text_comes_back(tmp_path_factory, text, suffix):
    path = write_records(tmp_path_factory.getbasetemp() / f"any{suffix}", [plain(text, note=text)])
    assert list(read_records(path)) == [plain(text, note=text)]


def test_text_stays_text_in_a_spreadsheet(tmp_path):
    records = [
        plain(text, **{"=n": "-5"})
        for text in ("=1+1", "@A1", "- cold", "https://example.com", "<r><t>x</t></r>")
    ]
    with write_records(tmp_path / "a.csv", records).open(encoding="utf-8-sig") as file:
        assert [(row["Text"], row["'=n"]) for row in csv.DictReader(file)][:3] == [
            ("'=1+1", "-5"),
            ("'@A1", "-5"),
            ("'- cold", "-5"),
        ]
    with zipfile.ZipFile(write_records(tmp_path / "a.xlsx", records)) as book:
        sheet = book.read("xl/worksheets/sheet1.xml").decode()
    assert "<f>" not in sheet and "hyperlink" not in sheet
    assert list(read_records(tmp_path / "a.xlsx")) == records


def test_excel_s_limits_lose_no_row(tmp_path, monkeypatch, caplog):
    monkeypatch.setattr(workbooks, "MAX_ROWS", 2)
    path = write_records(tmp_path / "a.xlsx", [*RECORDS, plain("a" * 40_000, big=12345678901234567)])
    *back, long = read_records(path)
    assert [r.opinions for r in back] == [r.opinions for r in RECORDS]
    assert long.text.endswith(" [cut]") and long.columns["big"] == "12345678901234567"


def test_parquet_columns_are_typed_by_all_of_their_values(tmp_path):
    records = [plain("a\ud83d", n=1, x=1, mixed=1), plain("b", n=None, x=1.5, mixed="two", late=["c"])]
    table = pq.read_table(
        write_records(tmp_path / "a.parquet", records), columns=["Text", "n", "x", "mixed", "late"]
    )
    assert table.to_pydict() == {
        "Text": ["a?", "b"],
        "n": [1, None],
        "x": [1.0, 1.5],
        "mixed": ["1", "two"],
        "late": [None, '["c"]'],
    }


def test_a_corrected_sheet(tmp_path):
    content = """\
id;text;aspect;category;opinion;valence;arousal;aspect_start;aspect_end
1;soup good, tea bad;tea;FOOD#QUALITY;bad;2,5;６;0;4
2;We left;;;;7;5;0;4
1;soup good, tea bad;soup ;FOOD#QUALITY;good;7.5;6;0;4
;;;FOOD#PRICES;good;7;5;;
Total;;;;;24;22;;
"""
    first, second = read_labelled(saved(tmp_path, "a.csv", content))
    assert [(o.aspect, o.valence, o.aspect_span) for o in first.opinions] == [
        ("tea", 2.5, None),
        ("soup", 7.5, (0, 4)),
        ("NULL", 7, None),
    ]
    assert (first.task, second.id, second.opinions) == ("3", "2", ())


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("1,t,tea,FOOD#QUALITY,bad,25,6", "two numbers from 1 to 9"),
        ("1,t,tea,FOOD#QUALITY,bad,,6", "two numbers from 1 to 9"),
        ("1,t,tea,,bad,2,6", "no Category"),
        ("1,t,,FOOD#QUALITY,,2,6", "a Category but no term"),
    ],
)
def test_a_bad_label_names_its_line(tmp_path, row, message):
    with pytest.raises(InputError, match=f"line 3: .*{message}"):
        read_labelled(saved(tmp_path, "a.csv", f"{HEADER}1,t,soup,FOOD#QUALITY,good,7,6\n{row}\n"))


def test_a_list_of_labels_in_a_cell(tmp_path):
    content = (
        """ID,Text,Triplet\n1,soup good,"[{'Aspect': 'soup', 'Opinion': 'good', 'VA': '7#6'}]"\n2,x,\n"""
    )
    assert [row.opinions for row in read_labelled(saved(tmp_path, "a.csv", content))] == [
        (Opinion("soup", "good", None, 7, 6),),
        (),
    ]


def test_an_official_prediction_file_has_no_text_status_or_spans(tmp_path):
    path = saved(tmp_path, "a.jsonl", '{"ID": 1, "Aspect_VA": [{"Aspect": "soup", "VA": "7#6"}]}\n')
    assert list(read_records(path)) == [
        Record(1, "", None, None, "1", "ok", (Opinion("soup", valence=7, arousal=6),))
    ]
    assert read_labelled(path)[0].text is None
