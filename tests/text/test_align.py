import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hybrid.labelled import detokenised
from hybrid.text.align import Aligner
from hybrid.text.fold import UNIT, fold

AWKWARD = "aB İßﬁ…㈱Ｗｉﾍﾞｯ螢幕屏Кои\u0301\u0306’ʼ-,.\u200d\u200b\ufe0f👍🏽\n\x00\ud83d<>2"
texts = st.text(st.sampled_from(AWKWARD), max_size=30)
quick = settings(derandomize=True, max_examples=150, deadline=None)


@quick
@given(texts, st.sampled_from(["eng", "zho"]))
def test_every_unit_leads_back_to_text_that_folds_to_it(text, lang):
    folded = fold(text, lang)
    for unit in UNIT.finditer(folded.text):
        start, end = folded.source(*unit.span())
        assert unit[0] in fold(text[start:end], lang).text
        again = folded.target(start, end)
        assert again[0] <= unit.start() and unit.end() <= again[1]


@quick
@given(texts, st.data())
def test_any_run_of_units_is_found_where_it_stands(text, data):
    folded = fold(text)
    if units := [unit.span() for unit in UNIT.finditer(folded.text)]:
        first = data.draw(st.integers(0, len(units) - 1))
        start, end = units[first][0], units[data.draw(st.integers(first, len(units) - 1))][1]
        term = folded.text[start:end]
        if fold(term).text == term:
            assert folded.source(start, end) in Aligner(text).places(term)


@pytest.mark.parametrize(
    ("text", "lang", "term", "found"),
    [
        ("The steak and the tea", "eng", "tea", ["tea"]),
        ("The steak was fine", "eng", "tea", []),
        ("The SOUP, the Soup", "eng", "soup", ["SOUP", "Soup"]),
        ("It isn’t good", "eng", "isn ' t good", ["isn’t good"]),
        ("the keyboard’s wonderful", "eng", "keyboard", ["keyboard"]),
        ("The pizzas were cold", "eng", "pizza", ["pizzas"]),
        ("very knowlegable staff", "eng", "very knowledgeable", ["very knowlegable"]),
        ("㈱のＷｉ－Ｆｉとﾍﾞｯﾄﾞ", "jpn", "wi-fi", ["Ｗｉ－Ｆｉ"]),
        ("㈱のＷｉ－Ｆｉとﾍﾞｯﾄﾞ", "jpn", "ベッド", ["ﾍﾞｯﾄﾞ"]),
        ("Ко\u0301фе и чаи\u0306", "rus", "чай", ["чаи\u0306"]),
        ("Ко\u0301фе и чай", "rus", "кофе", ["Ко\u0301фе"]),
        ("М’ясо чудове", "ukr", "м'ясо", ["М’ясо"]),
        ("鍵盤很好用", "zho", "键盘", ["鍵盤"]),
        ("键盘很好用", "zho", "\\u952e\\u76d8", []),
        ("soup", "eng", " ", []),
    ],
)
def test_terms_come_back_as_they_were_typed(text, lang, term, found):
    assert [text[start:end] for start, end in Aligner(text, lang).places(term)] == found


def test_a_repeated_term_is_the_mention_nearest_its_partner():
    text = "At lunch the soup was delicious, but at dinner the soup was disgusting."
    assert Aligner(text).pair("soup", "disgusting") == ((51, 55), (60, 70))
    assert Aligner(text).pair("NULL", "delicious") == (None, (22, 31))
    assert Aligner(text).pair("wine", "delicious") is None
    assert Aligner(text).mentions(("soup", "soup", "soup", "wine")) == [(13, 17), (51, 55), (51, 55), None]


def test_tokenised_english_is_typed_again():
    tokenised = "it ' s down - to - earth , but i wouldn ' t pay $ 20 ( really ) ."
    assert detokenised(tokenised) == "it's down-to-earth, but i wouldn't pay $20 (really)."
