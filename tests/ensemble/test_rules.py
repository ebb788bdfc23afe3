import json

import pytest

from hybrid.ballots import Vote
from hybrid.ensemble.candidates import Case, Judged
from hybrid.ensemble.edits import Edit
from hybrid.ensemble.mining import count_edits, mine, prune
from hybrid.ensemble.rules import Rule, RuleFile, corrected
from hybrid.errors import InputError
from hybrid.formats.yaml_file import read_yaml, write_yaml
from tests.scripted import example, scripted_prompter

ROW = example("The soup was too salty", ("soup", "too salty"))
SHORT = Vote((4, 8), (17, 22), "FOOD#QUALITY", 3.0, 6.0)
EXTEND = Rule(name="intensifier", element="opinion", condition="«too» stands before it", action="replace")
DELETE = Rule(name="no soup", element="whole", condition="the aspect is soup", action="delete")


def obedient(prompt, _request):
    if "- no soup" in prompt:
        return json.dumps(["so", "no soup", "delete", "soup", "salty", "food#quality"])
    return json.dumps(["so", "intensifier", "keep", "soup", "too salty", "food#quality"])


def test_rules_touch_uncertain_opinions_of_their_corpus_and_leave_va_alone(tiny_qwen):
    prompter, judged = (
        scripted_prompter(tiny_qwen, obedient),
        [Judged(SHORT, 0.6, False), Judged(SHORT, 1, True)],
    )
    extended = [Judged(SHORT._replace(opinion=(13, 22)), 0.6, False), judged[1]]
    assert corrected(prompter, [EXTEND], [ROW.sentence], [judged]) == [(extended, None)]
    assert corrected(prompter, [DELETE], [ROW.sentence], [judged]) == [(judged[1:], None)]
    elsewhere = DELETE.model_copy(update={"corpus": "jpn_hotel"})
    assert corrected(prompter, [elsewhere], [ROW.sentence], [judged]) == [(judged, None)]


@pytest.mark.parametrize(
    ("reply", "error"),
    [
        ('["so","intensifier","keep","wine","sour","food#colour"]', None),
        ('["so","none","delete","soup","too salty","food#quality"]', None),
        ('["so","intensifier","delete","soup","salty","food#quality"]', None),
        ("[1]", "rules: the reply is not a ruling"),
    ],
)
def test_a_ruling_that_no_rule_backs_changes_nothing(tiny_qwen, reply, error):
    judged = [Judged(SHORT, 0.6, False)]
    assert corrected(scripted_prompter(tiny_qwen, lambda *_: reply), [EXTEND], [ROW.sentence], [judged]) == [
        (judged, error)
    ]


def test_errors_are_shown_to_the_model_by_kind_and_its_rules_are_kept(tiny_qwen):
    prompter = scripted_prompter(
        tiny_qwen, lambda *_: '["too","it follows too","replace","so says the gold","too hot"]'
    )
    (rule,) = mine(prompter, [ROW], [[Judged(SHORT, 0.6, False)]], "3", 1)
    assert (rule.corpus, rule.element, rule.condition) == ("eng_restaurant", "opinion", "it follows too")
    prompt = prompter.llm.engine.text(prompter.llm.engine.requests[0])
    assert 'system: ["soup","salty","food#quality"] | gold: ["soup","too salty","food#quality"]' in prompt


def test_only_a_gain_that_holds_survives_pruning(tiny_qwen):
    prompter, cases = scripted_prompter(tiny_qwen, obedient), [Case(ROW, {})] * 12
    assert prune(prompter, [EXTEND, DELETE], cases, [[Judged(SHORT, 0.6, False)]] * 12, "3") == [EXTEND]
    lucky_once = [[Judged(SHORT, 0.6, False)], *[[Judged(SHORT, 1, True)]] * 11]
    assert prune(prompter, [EXTEND], cases, lucky_once, "3") == []


def test_the_rule_file_can_be_read_and_edited(tmp_path):
    path = tmp_path / "rules.yaml"
    write_yaml(path, RuleFile(rules=(EXTEND,)))
    assert "«too»" in path.read_text(encoding="utf-8") and read_yaml(path, RuleFile).rules == (EXTEND,)
    path.write_bytes(path.read_bytes().replace(b"replace", b"swap"))
    with pytest.raises(InputError, match=r"rules\.yaml: rules\.0\.action"):
        read_yaml(path, RuleFile)


@pytest.mark.parametrize(
    ("element", "edit", "after"),
    [
        ("opinion", {"do": "extend-start", "text": "TOO"}, ("soup", "too salty", "FOOD#QUALITY")),
        ("opinion", {"do": "extend-start", "text": "was"}, ("soup", "salty", "FOOD#QUALITY")),
        ("aspect", {"do": "extend-end", "text": "was"}, ("soup was", "salty", "FOOD#QUALITY")),
        ("aspect", {"do": "trim-end", "text": "soup"}, ("soup", "salty", "FOOD#QUALITY")),
        (
            "category",
            {"do": "remap", "text": "food#quality", "to": "food#general"},
            ("soup", "salty", "FOOD#GENERAL"),
        ),
        ("aspect", {"do": "delete", "text": "soup"}, None),
        ("aspect", {"do": "delete", "text": "soups"}, ("soup", "salty", "FOOD#QUALITY")),
    ],
)
def test_edits(element, edit, after):
    vote = Edit(**edit).made(ROW.sentence, SHORT, element)
    assert (
        vote and (ROW.sentence.term(vote.aspect), ROW.sentence.term(vote.opinion), vote.category)
    ) == after


def test_a_habit_is_counted_into_a_rule_that_needs_no_model():
    cases = [Case(example(f"The soup was too salty {n}", ("soup", "salty")), {}) for n in range(12)]
    judged = [[Judged(SHORT._replace(opinion=(13, 22)), 0.6, False)]] * 12
    (rule,) = prune(None, count_edits(cases, judged, "3"), cases, judged, "3")
    assert (rule.element, rule.edit) == ("opinion", Edit(do="trim-start", text="too"))
    assert corrected(None, [rule], [ROW.sentence], judged[:1]) == [([Judged(SHORT, 0.6, False)], None)]
    assert count_edits(cases[:1], judged[:1], "3") == []
