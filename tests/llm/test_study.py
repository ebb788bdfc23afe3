import json
from contextlib import closing

import pytest

from hybrid.errors import InputError
from hybrid.labelled import Conventions
from hybrid.store import BallotStore
from hybrid.voters.prompted import PromptedRecipe
from hybrid.voters.recipe import Shared
from tests.scripted import example, scripted_prompter, sentence

POOL = [
    example("The soup was too salty.", ("soup", "too salty")),
    example("The tea was weak.", ("tea", "weak")),
]
HALF_RIGHT = '[["soup","salty","food#quality",3.0,6.0]]'


def script(prompt, _request):
    if "Write the guide." in prompt:
        return json.dumps(["Keep the intensifier."] * 8)
    return (
        HALF_RIGHT
        if prompt.rindex("soup") > prompt.rindex("tea")
        else '[["tea","weak","food#quality",4.0,4.0]]'
    )


@pytest.mark.parametrize("compact", [False, True])
def test_the_models_own_mistakes_and_its_guide_reach_later_prompts(tiny_qwen, tmp_path, compact):
    prompter = scripted_prompter(tiny_qwen, script, POOL)
    shared, engine = (
        Shared(prompter.taxonomies, Conventions(task="3", implicit={}), prompter),
        prompter.llm.engine,
    )
    recipe = PromptedRecipe(contrastive=5, cheat_sheet=True, compact=compact)
    voter = recipe.load(tmp_path, shared)["prompted-word"]
    with pytest.raises(InputError, match="missing"):
        voter.start()
    with closing(BallotStore(tmp_path / "ballots", "")) as store:
        recipe.study(shared, store, tmp_path)
    voter.vote([sentence("The tea was cold.")])
    prompt = engine.text(engine.requests[-1])
    assert prompt.count("- Keep the intensifier.") == 1
    assert f"the soup was too salty.\nWrong: {HALF_RIGHT}" in prompt
    assert "weak.\nWrong" not in prompt
