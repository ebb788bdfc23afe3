"""Stopping early, and prompts that share their start."""

import random
from dataclasses import replace

import pytest

from hybrid.ballots import Ballot, Vote
from hybrid.ensemble.agreement import Agreement
from hybrid.ensemble.election import Election
from hybrid.ensemble.panels import Ensemble
from hybrid.labelled import Conventions
from hybrid.training.material import read_examples
from hybrid.voters.prompted import PromptedRecipe
from hybrid.voters.recipe import Shared
from hybrid_data import SAMPLE
from hybrid_serving.engine import failed
from tests.scripted import scripted_prompter, sentence

SOUP = sentence("The soup was too salty and the waiter was slow.")
GOOD = '[["soup","too salty","food#quality",3.1,6.2]]'
VOTES = [Vote((4, 8), (13, 22), category, 3, 6) for category in "ABC"]


@pytest.mark.parametrize("certainty", [False, True])
def test_a_quorum_decides_as_the_whole_panel_would(certainty):
    rng, spared = random.Random(0), 0
    for _ in range(1500):
        names = tuple("abcdef"[: rng.randint(1, 6)])
        weights = tuple(rng.choice([0.25, 1, 1, 2]) for _ in names)
        whole = Agreement(voters=names, weights=weights, reject=rng.choice([0.3, 0.5, 0.5, 0.7]))
        chances = [rng.choice([0.05, 0.5, 0.95]) for _ in VOTES]
        ballots = {
            name: Ballot(
                tuple(
                    vote._replace(pair_score=rng.choice([1, 1, 1, 0.4]))
                    for vote, chance in zip(VOTES, chances, strict=True)
                    if rng.random() < chance
                )
            )
            for name in names
        }
        cast = {}
        while not set((panel := whole.quorum(SOUP, cast, certainty)).voters) <= set(cast):
            cast |= {name: ballots[name] for name in panel.voters}
        ours, theirs = (
            {
                (one.vote.category, certainty and one.certain)
                for one in each.judge(SOUP, [ballots[name] for name in each.voters], "quadruplet")
            }
            for each in (panel, whole)
        )
        assert ours == theirs
        spared += len(names) - len(cast)
    assert spared > 100


def election(model, script, **settings):
    pool = read_examples(SAMPLE / "eng_restaurant_train.jsonl", "eng", "restaurant")
    prompter = scripted_prompter(model, script, pool, retries=0)
    shared = Shared(prompter.taxonomies, Conventions(task="3", implicit={}), prompter)
    voters = PromptedRecipe(demonstrations=12, **settings).load(None, shared)
    names = list(voters)[:3]
    panels = tuple(map(Agreement.equal, [names, *([name] for name in names)]))
    return Election(voters, shared, Ensemble(panels={"*": panels}), early_stop=True), prompter.llm.engine


@pytest.mark.parametrize(
    ("replies", "kept"),
    [
        ([GOOD, GOOD], 1),
        ([GOOD, "[]", GOOD], 1),
        ([GOOD, "[]", "[]"], 0),
        ([failed("x"), failed("x"), GOOD], 1),
    ],
)
def test_the_third_voter_is_asked_only_when_it_matters(tiny_qwen, replies, kept):
    left = iter(replies)
    voting, engine = election(tiny_qwen, lambda *_: next(left))
    [verdict] = voting.decide([SOUP], "quadruplet")
    assert (len(verdict.judged), len(engine.requests)) == (kept, len(replies))


def test_compact_prompts_show_the_same_rows_in_fewer_new_tokens(tiny_qwen):
    asked = {}
    for compact in (False, True):
        voting, engine = election(tiny_qwen, lambda *_: GOOD, compact=compact)
        replace(voting, early_stop=False).decide([SOUP, sentence("Lovely wine, noisy room.")], "quadruplet")
        prompts = [request.prompt for request in engine.requests]
        assert prompts == sorted(prompts)
        new = len({prompt[: end + 1] for prompt in prompts for end in range(len(prompt))})
        pool = [row.sentence.text.lower() for row in voting.shared.prompter.pool]
        asked[compact] = new, sorted([row for row in pool if row in engine.text(r)] for r in engine.requests)
    assert asked[True][1] == asked[False][1]
    assert asked[True][0] < 0.85 * asked[False][0]
