import pytest

from hybrid.errors import InputError
from hybrid.report.output import draft_of
from hybrid.report.write import write_report
from tests.report.support import REVIEWS, written


def test_the_command(tmp_path, hybrid_command):
    written(tmp_path / "pred.jsonl", REVIEWS)
    done = hybrid_command("report", "pred.jsonl", "-o", "r.html", "--by", "day", "--reviews", 2, cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    assert "figures for 5 rows, and the text of 2" in done.stderr
    assert "default-src 'none'" in (tmp_path / "r.html").read_text("utf-8")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["pred.jsonl", "r.html"]


@pytest.mark.parametrize(
    ("out", "cause"),
    [
        ("pred.jsonl", "never overwritten"),
        ("gold.jsonl", "never overwritten"),
        ("link.html", "never overwritten"),
        ("report.pdf", "ends in .html"),
        ("absent/report.html", "no such folder"),
        (".", "is a folder"),
    ],
)
def test_bad_outputs_are_refused(tmp_path, out, cause):
    predictions, gold = (written(tmp_path / name, REVIEWS) for name in ("pred.jsonl", "gold.jsonl"))
    (tmp_path / "link.html").symlink_to(predictions)
    with pytest.raises(InputError, match=cause):
        write_report(predictions, tmp_path / out, gold, [], 10)


@pytest.mark.parametrize(
    ("rows", "cause"), [([], "no rows|empty"), ([{"ID": "1", "Text": "Not predicted yet."}], "no opinions")]
)
def test_bad_input_leaves_no_report(tmp_path, rows, cause):
    with pytest.raises(InputError, match=cause):
        write_report(written(tmp_path / "pred.jsonl", rows), tmp_path / "r.html", None, [], 10)
    assert not (tmp_path / "r.html").exists()


def test_a_write_that_fails_leaves_the_old_file(tmp_path):
    out = tmp_path / "r.html"
    out.write_text("old")
    with pytest.raises(OSError, match="full"), draft_of(out) as draft:
        draft.write_text("half")
        raise OSError("The disk is full.")
    assert out.read_text() == "old"
    assert list(tmp_path.iterdir()) == [out]
