import shutil

import pytest
from transformers import AutoTokenizer

from hybrid_serving.chat import SLOT, ChatFormat
from hybrid_serving.engine import EngineError


@pytest.fixture(scope="module")
def tokenizer(model):
    return AutoTokenizer.from_pretrained(model)


@pytest.mark.parametrize(
    "text", ["The soup", "", "\n\n lead and trail \n", "Аш тәмле 汤 😀", f"a{SLOT}b", "{{ x }}"]
)
def test_a_prompt_equals_the_chat_template(chat, tokenizer, text):
    messages = [("system", "Be brief."), ("user", text), ("assistant", "[]"), ("user", text)]
    expected = tokenizer.apply_chat_template(
        [{"role": role, "content": content} for role, content in messages],
        add_generation_prompt=True,
        enable_thinking=False,
    )
    assert chat.prompt(messages) == tuple(expected["input_ids"])


def test_thinking_is_off(chat, tokenizer):
    assert tokenizer.decode(chat.prompt([("user", "hi")])).endswith("assistant\n<think>\n\n</think>\n\n")


@pytest.mark.parametrize("role", ["user", "assistant"])
def test_content_cannot_hold_control_tokens(chat, tokenizer, role):
    added = tokenizer.get_added_vocab()
    text = "a" + "".join(added) + "b"

    def control(tokens):
        return [token for token in tokens if token in added.values()]

    assert control(chat.prompt([(role, text)])) == control(chat.prompt([(role, "plain")]))
    assert text in tokenizer.decode(chat.prompt([(role, text)]))
    assert control(chat.answer(text)) == [tokenizer.eos_token_id]


def test_an_answer_ends_its_turn(chat, tokenizer):
    assert tokenizer.decode(chat.answer('["汤"]')) == '["汤"]<|im_end|>'
    assert chat.count('["汤"]') == len(chat.answer('["汤"]')) - 1


def test_half_a_surrogate_pair_is_replaced(chat):
    assert chat.answer("a\ud83d") == chat.answer("a?")


def test_a_model_without_a_template_is_refused(model, tmp_path):
    shutil.copytree(model, tmp_path / "base", ignore=shutil.ignore_patterns("*.jinja"))
    with pytest.raises(EngineError, match="no chat template"):
        ChatFormat(str(tmp_path / "base"))
