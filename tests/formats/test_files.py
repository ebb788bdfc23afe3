"""Encodings, JSON, text, folders and limits."""

import json
import os
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hybrid.errors import InputError
from hybrid.formats import source
from hybrid.formats.labelled import read_labelled
from hybrid_data import SAMPLE
from tests.formats.support import rows_of, saved, texts_of

FRENCH = ["The crème brûlée wasn’t bad at all.", "A lovely café, and the staff couldn’t be kinder."]
RUSSIAN = ["Хинкали очень сочные, но музыка слишком громкая.", "Кровать удобная, вид из окна потрясающий."]
JAPANESE = ["お部屋はとても清潔でしたが、朝食は少し物足りなかったです。", "キーボードは打ちやすいです。"]
CHINESE = ["湯頭很濃郁，麵條也很有嚼勁。只是排隊有點久。", "這家餐廳的服務很好，我們下次還會再來。"]
ROWS = [{"ID": "a", "Text": "Good"}, {"ID": "b", "Text": "Плохо"}]
LINES = "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in ROWS)


@pytest.mark.parametrize(
    ("texts", "encoding"),
    [
        (FRENCH, "cp1252"),
        (RUSSIAN, "cp1251"),
        (JAPANESE, "cp932"),
        (CHINESE, "cp950"),
        (FRENCH, "utf-16-le"),
        (RUSSIAN, "utf-16"),
        (RUSSIAN, "utf-32"),
        (RUSSIAN, "utf-8-sig"),
    ],
)
def test_text_in_another_encoding(tmp_path, texts, encoding):
    assert texts_of(saved(tmp_path, "a.txt", "\r\n\r\n".join(texts).encode(encoding))) == texts


def test_an_encoding_that_cannot_be_told_is_asked_for(tmp_path):
    path = saved(tmp_path, "a.txt", "Fine\nда\n".encode("cp1251"))
    with pytest.raises(InputError, match=r"line 2: this is not UTF-8.* --encoding"):
        rows_of(path)
    assert texts_of(path, encoding="cp1251") == ["Fine", "да"]
    with pytest.raises(InputError, match="cannot be read as 'klingon'"):
        rows_of(path, encoding="klingon")


@pytest.mark.parametrize("read", [rows_of, read_labelled])
@pytest.mark.parametrize("name", ["a.jsonl", "a.json"])
def test_bytes_that_are_not_utf8_name_the_file_and_line(tmp_path, read, name):
    good, bad = '{"Text": "é", "Triplet": []}'.encode(), b'{"Text": "caf\xe9", "Triplet": []}'
    content = good + b"\n" + bad if name == "a.jsonl" else b"[" + good + b",\n" + bad + b"]"
    with pytest.raises(InputError, match=f"{name}, line 2: these bytes are not UTF-8"):
        read(saved(tmp_path, name, content))


def test_one_damaged_byte_does_not_turn_utf8_into_a_code_page(tmp_path):
    with pytest.raises(InputError, match="line 3: these bytes are not UTF-8"):
        rows_of(saved(tmp_path, "a.txt", "\n".join(FRENCH).encode() + b"\ncaf\xe9"))


def test_unicode_line_separators_stay_in_one_labelled_row(tmp_path):
    text = "a\u2028b\u2029c\x85d"
    path = saved(tmp_path, "a.jsonl", json.dumps({"Text": text, "Triplet": []}, ensure_ascii=False) + "\n")
    assert [row.text for row in read_labelled(saved(tmp_path, "b.jsonl", path.read_bytes() * 2))] == [
        text
    ] * 2


@pytest.mark.parametrize("name", ["a.json", "a.jsonl", "a"])
@pytest.mark.parametrize(
    "content",
    [
        LINES.replace("\n", "\r\n\r\n").encode("utf-8-sig"),
        LINES.encode("utf-16"),
        LINES.replace('"ID"', '"id"').replace('"Text"', '"text"'),
        json.dumps(ROWS),
        json.dumps(ROWS, indent=2),
        json.dumps({"page": 1, "reviews": ROWS}, indent=2),
        json.dumps({"message": "OK", "reviews": ROWS}),
    ],
)
def test_json_in_either_shape_under_either_name(tmp_path, name, content):
    assert [(row.id, row.text) for row in rows_of(saved(tmp_path, name, content))] == [
        ("a", "Good"),
        ("b", "Плохо"),
    ]


def test_a_broken_first_line_fails_alone(tmp_path):
    assert [bool(row.error) for row in rows_of(saved(tmp_path, "a.jsonl", '{"Te\n' + LINES))] == [
        True,
        False,
        False,
    ]


def test_a_text_file_is_not_mistaken_for_another_format(tmp_path):
    texts = ["{sigh} Content, but only just", '"Good", he said #### [sic]', " x "]
    assert texts_of(saved(tmp_path, "a.txt", "\n".join(texts))) == texts


def test_a_folder_is_read_in_order_with_each_file_s_name(tmp_path):
    (tmp_path / "may").mkdir()
    for name, content in {
        "may/b.csv": "text\nTwo",
        "a.txt": "One",
        ".c.txt": "x",
        "~$d.xlsx": "x",
        "e.png": "x",
    }.items():
        saved(tmp_path, name, content)
    assert [(row.id, row.text, row.columns) for row in rows_of(tmp_path)] == [
        ("1", "One", {"File": "a.txt"}),
        ("2", "Two", {"File": "may/b.csv"}),
    ]


@pytest.mark.skipif(not Path("/dev/fd").exists(), reason="needs /dev/fd")
def test_labels_from_a_pipe_are_read_whole():
    out, into = os.pipe()
    os.write(into, b'{"Triplet": []}\n' * 300)
    os.close(into)
    assert len(read_labelled(Path(f"/dev/fd/{out}"))) == 300
    os.close(out)


def test_limits_and_unknown_formats_are_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(source, "MAX_LINE", 50)
    monkeypatch.setattr(source, "MAX_WHOLE", 10)
    for name, content, message in [
        ("a.txt", "Fine\n" + "a" * 60, "line 2: a line may have 50 characters"),
        ("a.json", json.dumps(ROWS), "Save it as JSON Lines"),
        ("a.pdf", "%PDF", "we do not read .pdf"),
    ]:
        with pytest.raises(InputError, match=message):
            rows_of(saved(tmp_path, name, content))


PIECES = [
    *'{}[]",:;\n\r\t 1\0',
    '"Text"',
    "text",
    '"Aspect"',
    "Aspect,VA",
    '"Triplet"',
    '"Status"',
    "null",
    "####",
    "é",
]


@settings(max_examples=300, derandomize=True, deadline=None)
@given(
    st.lists(st.sampled_from(PIECES), max_size=25).map("".join),
    st.sampled_from(["csv", "jsonl", "json", "txt"]),
)
def test_any_file_gives_rows_or_a_message(tmp_path_factory, content, suffix):
    path = saved(tmp_path_factory.getbasetemp(), f"any.{suffix}", content)
    with suppress(InputError):
        assert all(isinstance(row.text, str) for row in rows_of(path))
    with suppress(InputError):
        assert all(isinstance(row.id, str) for row in read_labelled(path))


def test_json_lines_are_read_without_the_heavy_libraries():
    script = (
        "import sys, pathlib, hybrid.cli.main, hybrid.formats.labelled as labelled;"
        "labelled.read_labelled(pathlib.Path(sys.argv[1])); print(*sys.modules)"
    )
    loaded = subprocess.check_output(
        [sys.executable, "-c", script, SAMPLE / "labelled.jsonl"], text=True
    ).split()
    assert not {"torch", "numpy", "pyarrow", "python_calamine", "charset_normalizer", "ray"} & set(loaded)
