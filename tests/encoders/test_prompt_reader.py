import json

import pytest

import hybrid
from hybrid.config import Config
from hybrid.encoders.mrc_reading import merge_rounds, terms_of
from hybrid.encoders.syntax import Parsers, dependency_contexts
from hybrid.training import material, run
from tests.scripted import sentence


def test_a_term_is_an_end_with_its_likeliest_start():
    edges = [(0.6, 0.1), (0.9, 0.2), (0.1, 0.64), (0.2, 0.9), (0.81, 1.0), (0.9, 0.1)]
    assert terms_of(edges) == pytest.approx({(1, 2): (0.9 * 0.64) ** 0.5, (4, 4): 0.9})


def test_a_pair_from_one_round_must_be_sure():
    found = {"both": [0.3, 0.4], "sure": [0.9], "unsure": [0.89]}
    assert merge_rounds(found, 2, 0.9) == {"both": 0.4, "sure": 0.9}


def test_prepositions_are_collapsed_and_inverse_arcs_marked():
    spacy = pytest.importorskip("spacy")
    words, heads, relations = (
        ["Soup", "with", "fresh", "dill"],
        [0, 0, 3, 1],
        ["ROOT", "prep", "amod", "pobj"],
    )
    parse = spacy.tokens.Doc(spacy.blank("en").vocab, words, heads=heads, deps=relations)
    assert dependency_contexts(parse) == [
        ["dill/prep_with"],
        [],
        ["dill/amod-1"],
        ["fresh/amod", "soup/prep_with-1"],
    ]


def test_a_real_parser_reads_its_own_language_alone():
    pytest.importorskip("en_core_web_sm")
    english, tatar = sentence("The soup was cold"), sentence("Аш салкын", "tat")
    parsed = Parsers({"eng": "en_core_web_sm"}).parse([english, tatar])
    assert [word.start for word in parsed[english]] == [0, 4, 9, 13] and parsed[tatar] == []
    assert all(word.tag and word.contexts for word in parsed[english])


def test_a_missing_parser_is_named():
    with pytest.raises(hybrid.InputError, match="xx_none is not installed"):
        Parsers({"eng": "xx_none"})


ABLATED = {"pos": False, "dependencies": False, "rounds": "opinion-first", "prompts": ["{aspect} {opinion}"]}


@pytest.mark.parametrize("settings", [{}, ABLATED])
def test_it_learns_quadruplets_with_two_opinions_on_one_aspect(tiny_encoder, tmp_path, settings, caplog):
    quads = [
        ("soup", "cold", "FOOD#QUALITY", "2#6"),
        ("soup", "salty", "FOOD#QUALITY", "2#6"),
        ("staff", "kind", "SERVICE#GENERAL", "8#6"),
    ]
    text = "The soup was cold and salty but the staff were kind"
    labels = [dict(zip(("Aspect", "Opinion", "Category", "VA"), quad, strict=True)) for quad in quads]
    (tmp_path / "one.jsonl").write_text(json.dumps({"Text": text, "Quadruplet": labels}))
    schedule = {"epochs": 100, "lora_rank": 0, "learning_rate": 1e-2, "head_learning_rate": 1e-2}
    recipe = {
        "kind": "promptreader",
        "model": str(tiny_encoder),
        "parsers": {},
        "schedule": schedule,
    } | settings
    with caplog.at_level("INFO", "hybrid"):
        config = Config.model_validate({"voters": [recipe], "ensemble": "equal"})
        run.finetune(config, material.own(tmp_path / "one.jsonl", None, "eng", None, None), tmp_path / "out")
    (record,) = hybrid.load(tmp_path / "out").predict([text], "eng")
    assert [(o.aspect, o.opinion, o.category) for o in record.opinions] == [quad[:3] for quad in quads]
    assert [o.polarity for o in record.opinions] == ["negative", "negative", "positive"]
    assert "no parser for eng" in caplog.text
