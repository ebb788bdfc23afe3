import json

import jsonschema
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hybrid.ballots import Vote
from hybrid.llm.answers import AnswerFormat, BadReply
from hybrid.voters.prompted import PromptedRecipe
from hybrid.voters.recipe import Shared
from hybrid_serving.engine import Completion
from tests.scripted import example, scripted_prompter, sentence

FORMAT = AnswerFormat("3", ("FOOD#QUALITY",))
SOUP = sentence("The Soup was too salty.")
GOOD = '[["soup","too salty","food#quality",3.1,6.2]]'
VOTE = Vote((4, 8), (13, 22), "FOOD#QUALITY", 3.1, 6.2)


def voters(prompter, **settings):
    return PromptedRecipe(**settings).load(None, Shared(prompter.taxonomies, None, prompter))


@settings(derandomize=True, max_examples=60, deadline=None)
@given(
    st.lists(
        st.sampled_from(["Суп", '"x"', "湯", "a\\b", "Ｗｉ", "don’t"]), min_size=2, max_size=5, unique=True
    )
)
def test_what_is_written_obeys_the_schema_and_reads_back(words):
    row = example(" ".join(words), (words[0], words[-1]))
    written = FORMAT.write(row.sentence, row.opinions)
    jsonschema.validate(json.loads(written), json.loads(FORMAT.schema))
    assert "\\u" not in written
    (gold,), (vote,) = row.opinions, FORMAT.read(row.sentence, written)
    assert vote == Vote(gold.aspect_span, gold.opinion_span, gold.category, gold.valence, gold.arousal)


@pytest.mark.parametrize("reply", [GOOD, f"```json\n{GOOD}\n```", f"<think>\n\n</think>\n\n{GOOD}"])
def test_wrapped_replies_are_recovered(reply):
    assert FORMAT.read(SOUP, reply) == (VOTE,)


@pytest.mark.parametrize(
    "reply",
    [
        "",
        "null",
        "{" + GOOD,
        "Sure! The soup is salty.",
        '{"soup": "salty"}',
        GOOD.replace("3.1", "16.5"),
        GOOD.replace("3.1", "NaN"),
        GOOD.replace("3.1", "true"),
        GOOD.replace("food#quality", "food#colour"),
        GOOD.replace(",6.2", ""),
        GOOD.replace('"soup"', '"waiter"'),
    ],
)
def test_a_bad_reply_is_never_an_empty_answer(reply):
    with pytest.raises(BadReply):
        FORMAT.read(SOUP, reply)


def test_an_invented_term_is_dropped_beside_a_real_one():
    assert FORMAT.read(SOUP, GOOD[:-1] + ',["wine","sour","food#quality",3.0,6.0]]') == (VOTE,)


@pytest.mark.parametrize("cut", ['[["soup","too sa', "[" + " " * 200, "[]"])
def test_a_cut_reply_is_retried_with_more_room_and_then_fails(tiny_qwen, cut):
    prompter = scripted_prompter(tiny_qwen, lambda *_: Completion(cut, "length"))
    (ballot,) = voters(prompter)["prompted-word"].vote([SOUP])
    assert ballot.error == "the reply was cut off at the token limit"
    first, second, third = (request.max_tokens for request in prompter.llm.engine.requests)
    assert (second, third) == (2 * first, 4 * first)


def test_only_the_failed_sentence_is_asked_again(tiny_qwen):
    def script(prompt, request):
        return "[]" if "monday" in prompt else GOOD if request.temperature else "}{"

    prompter = scripted_prompter(tiny_qwen, script)
    ballots = voters(prompter)["prompted-word"].vote([SOUP, sentence("We came on Monday.")])
    assert [(ballot.votes, ballot.error) for ballot in ballots] == [((VOTE,), None), ((), None)]
    assert len(prompter.llm.engine.requests) == 3


def test_the_farthest_demonstrations_make_way_and_an_oversized_text_fails_alone(tiny_qwen):
    pool = [example(f"far away {number} " * 8) for number in range(30)] + [example("the soup was too hot")]
    prompter = scripted_prompter(tiny_qwen, lambda *_: GOOD, pool, context=1400)
    long, short = voters(prompter)["prompted-word"].vote([sentence("xyz " * 2000), SOUP])
    assert "does not fit" in long.error and short.votes == (VOTE,)
    (request,) = prompter.llm.engine.requests
    prompt = prompter.llm.engine.text(request)
    assert len(request.prompt) + request.max_tokens <= 1400
    assert 0 < prompt.count("[]<|im_end|>") < 30
    assert prompt.rindex("far away") < prompt.index("the soup was too hot")
    assert prompt.endswith("<think>\n\n</think>\n\n")


def test_three_voters_and_six_for_japanese(tiny_qwen):
    everyone = voters(scripted_prompter(tiny_qwen, lambda *_: "[]"))
    japanese = sentence("部屋が広い", "jpn", "hotel")
    assert [sum(voter.covers(s) for voter in everyone.values()) for s in (SOUP, japanese)] == [3, 6]
    voter = everyone["prompted-word-jpn"]
    voter.vote([japanese])
    engine = voter.prompter.llm.engine
    assert "意見をすべて" in engine.text(engine.requests[0]) and "部屋が広い" in engine.text(
        engine.requests[0]
    )


def test_given_aspects_are_rated_in_order(tiny_qwen):
    prompter = scripted_prompter(
        tiny_qwen, lambda *_: '[["soup",3.0,6.0],["x",7.0,5.0]]', [example("hot tea", ("tea", "hot"))]
    )
    (ballot,) = voters(prompter)["prompted-word"].vote([SOUP._replace(aspects=("Soup", "staff"))])
    assert ballot.votes == (Vote((4, 8), None, None, 3.0, 6.0), Vote(None, None, None, 7.0, 5.0))
    assert '[["tea",3.0,6.0]]' in prompter.llm.engine.text(prompter.llm.engine.requests[0])
