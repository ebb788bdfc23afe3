import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hybrid.errors import InputError
from hybrid.formats.aste import format_line, parse_line
from hybrid.formats.labelled import read_labelled
from hybrid.records import Opinion
from tests.formats.support import rows_of, saved

TEXT = "The  fish soup was bad , sadly #"
TRIPLETS = "[([1, 2], [4], 'NEG'), ([-1], [6], 'NEU')]"


@pytest.mark.parametrize(
    "form", ["{}####{}", "{}#### #### ####{}", "{}####The=O####x=O####{}", "{}####{}####"]
)
def test_indices_become_spans(tmp_path, form):
    path = saved(tmp_path, "a.txt", f"Hi####[]\r\n\r\n{form.format(TEXT, TRIPLETS)}\r\n")
    none, row = read_labelled(path)
    assert (none.id, none.opinions, row.id, row.line, row.text, row.task) == ("1", (), "2", 3, TEXT, "aste")
    assert row.opinions == (
        Opinion("fish soup", "bad", polarity="negative", aspect_span=(5, 14), opinion_span=(19, 22)),
        Opinion("NULL", "sadly", polarity="neutral", opinion_span=(25, 30)),
    )
    assert [(r.id, r.presplit, r.columns) for r in rows_of(path)] == [("1", True, {}), ("2", True, {})]


def test_fields_that_are_quite_empty_are_no_part_of_the_text():
    assert parse_line("Bad .############[([-1], [0], 'NEG')]")["Text"] == "Bad ."


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("a b####[([2], [0], 'POS')]", "outside its 2 tokens"),
        ("a b####[([1], [0], 'GOOD')]", "Polarity is 'GOOD'"),
        ("a b####[([1], 'POS')]", "triplets cannot be read"),
        ("a b", "not an ASTE line"),
    ],
)
def test_a_bad_line_is_named_and_fails_alone(tmp_path, line, message):
    path = saved(tmp_path, "a.txt", f"Hi####[]\n{line}\n")
    with pytest.raises(InputError, match=f"line 2: .*{message}"):
        read_labelled(path)
    assert [row.error is None for row in rows_of(path)] == [True, False]


@st.composite
def lines(draw):
    tokens = draw(st.lists(st.text("aé[]'(,", min_size=1, max_size=3), min_size=1, max_size=6))
    ends = st.lists(st.integers(0, len(tokens) - 1), min_size=2, max_size=2).map(sorted)
    term = st.just([-1]) | ends.map(lambda pair: list(range(pair[0], pair[1] + 1)))
    triplets = draw(st.lists(st.tuples(term, term, st.sampled_from(["POS", "NEU", "NEG"])), max_size=3))
    return f"{' '.join(tokens)}####{triplets}\n"


@settings(max_examples=60, derandomize=True, deadline=None)
@given(lines())
def test_a_line_is_written_as_it_was_read(line):
    row = parse_line(line)
    assert format_line(row["Text"], row["Triplet"]) == line
