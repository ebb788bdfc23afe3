import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hybrid.taxonomy import built_in
from hybrid.text.domain import DomainDetector
from hybrid.text.language import LANGUAGES, detect_language, language_code
from hybrid.text.sentences import split_sentences
from hybrid.text.tokens import tokenise
from hybrid_data import SAMPLE


@pytest.mark.parametrize(
    ("text", "lang", "sentences"),
    [
        ("Good soup. Bad tea!\r\n\r\n  Slow staff", "eng", ["Good soup.", "Bad tea!", "Slow staff"]),
        ("It costs $3.50 a cup.<br />Fine.", "eng", ["It costs $3.50 a cup.", "Fine."]),
        ("👍 部屋は広い。朝食は普通。", "jpn", ["👍 部屋は広い。", "朝食は普通。"]),
        ("……。。---", "jpn", []),
    ],
)
def test_sentences(text, lang, sentences):
    assert [text[start:end] for start, end in split_sentences(text, lang)] == sentences


@settings(derandomize=True, max_examples=150, deadline=None)
@given(
    st.text(st.sampled_from('Ab я好 .!?。\n\u2028"(👍\ud83d'), max_size=40),
    st.sampled_from([*LANGUAGES, "deu"]),
)
def test_splitting_loses_no_letter_and_doubles_none(text, lang):
    kept = "".join(text[start:end] for start, end in split_sentences(text, lang))
    assert list(filter(str.isalpha, kept)) == list(filter(str.isalpha, text))


def test_the_samples_languages_are_detected():
    rows = [json.loads(line) for line in (SAMPLE / "labelled.jsonl").read_bytes().splitlines()]
    assert [detect_language(row["Text"], LANGUAGES) for row in rows] == [row["Lang"] for row in rows]


@pytest.mark.parametrize(
    ("text", "lang"),
    [
        ("Great pizza", "eng"),
        ("ok", "eng"),
        ("Вкусно!", "rus"),
        ("Fine soup", "eng"),
        ("Бик матур бүлмә", "tat"),
        ("Аштары бик тәмле, беҙгә бында ныҡ оҡшаны", "ba"),
        ("Кабартмалары мамык кебек.", "tat"),
        ("Салат бик ошады.", "tat"),
        ("Зураб, спасибо!", "rus"),
        ("Десерт дуже хороший!", "ukr"),
        ("Посуда чистая, гарнир чудовищный.", "rus"),
        ("Брали борщ и пирог на 2-й этаж, всё было вкусно.", "rus"),
        ("i get good soup and ok tea sometimes.", "eng"),
        ("Тамагы абдан даамдуу, бирок тейлөө жай экен.", "ky"),
        ("Тағамдары өте дәмді, бірақ қызмет көрсету баяу.", "kk"),
        ("Ежа была вельмі смачная, але абслугоўванне павольнае.", "be"),
        ("MacBook Pro 14 Thunderbolt 很好", "zho"),
        ("Die Suppe war leider viel zu salzig.", "de"),
        ("La comida estaba muy rica.", "es"),
        ("음식이 정말 맛있어요", "ko"),
    ],
)
def test_short_texts_lean_to_our_languages_and_others_are_named(text, lang):
    assert detect_language(text, LANGUAGES) == lang


def test_language_codes():
    assert list(map(language_code, ["EN-us", "tt", " zh_Hant", "Russian", "deu"])) == [
        "eng",
        "tat",
        "zho",
        "rus",
        "deu",
    ]


@pytest.mark.parametrize(
    ("text", "lang", "domain"),
    [
        ("The battery dies by noon", "eng", "laptop"),
        ("Our rooms had lumpy beds", "eng", "hotel"),
        ("The mushroom soup was roomy", "eng", "restaurant"),
        ("键盘很好用", "zho", "laptop"),
        ("Клавиатура скрипит", "rus", "laptop"),
        ("Lovely", "eng", "restaurant"),
    ],
)
def test_domains(text, lang, domain):
    detector = DomainDetector({name: taxonomy.keywords for name, taxonomy in built_in().items()}, {})
    assert detector.detect(text, lang, "restaurant") == domain


def test_words_need_no_download():
    assert tokenise("部屋が広い", "jpn", "word") == ["部屋", "が", "広い"]
    assert tokenise("电池很好", "zho", "word")[0] == "电池"
    assert tokenise("soup", "eng", "trigram") == ["sou", "oup"]
    assert tokenise("好", "zho", "bigram") == ["好"]
