"""The transformers engine's own batching, against transformers' `generate`."""

import random

import pytest
import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

from hybrid_serving import decoding
from hybrid_serving.attention import ATTENTION
from hybrid_serving.engine import Request
from hybrid_serving.sampling import Reply
from hybrid_serving.select import open_engine
from hybrid_serving.vocabulary import token_bytes
from tests.serving.support import LESSONS


@pytest.mark.parametrize(("rows", "cache_bytes"), [(3, 2**30), (16, 2**30), (16, 1)])
def test_batched_replies_equal_those_generated_alone(model, monkeypatch, rows, cache_bytes):
    monkeypatch.setattr(decoding, "PREFILL_TOKENS", 100)
    plain = AutoModelForCausalLM.from_pretrained(model, dtype=torch.float32)
    ours = AutoModelForCausalLM.from_pretrained(model, dtype=torch.float32, attn_implementation=ATTENTION)
    draw = random.Random(0)
    prefix = tuple(draw.choices(range(480), k=70))
    prompts = [
        prefix[: draw.randint(0, 70)] + tuple(draw.choices(range(480), k=n)) for n in range(1, 200, 25)
    ]
    replies = [
        Reply(Request(prompt, max_tokens=draw.randint(1, 12)), None, plain.config.eos_token_id)
        for prompt in [*prompts, prefix, prefix, prefix[:60], (7,)]
    ]
    with torch.inference_mode():
        decoding.decode(ours, replies, rows, cache_bytes)
    for reply in replies:
        prompt = torch.tensor([reply.request.prompt])
        alone = plain.generate(
            prompt, attention_mask=torch.ones_like(prompt), max_new_tokens=reply.request.max_tokens
        )
        assert reply.tokens == alone[0, prompt.shape[1] :].tolist()


def test_tokens_that_split_a_character_keep_their_bytes(model, chat):
    vocabulary = token_bytes(AutoTokenizer.from_pretrained(model))
    bytes_of = {token: raw for raw, tokens in vocabulary.items() for token in tokens}
    pieces = [bytes_of[token] for token in chat.answer(LESSONS["scripts"])[:-1]]
    assert b"".join(pieces).decode() == LESSONS["scripts"]
    assert b" \xd1" in pieces
    assert b"<think>" not in vocabulary


def test_running_out_of_memory_fails_the_batch_and_not_the_engine(settings, monkeypatch):
    def exhausted(*_):
        raise torch.OutOfMemoryError

    engine = open_engine(settings(engine="transformers"), {})
    with monkeypatch.context() as patch:
        patch.setattr(decoding, "forward", exhausted)
        assert "out of memory" in engine.generate([Request((1, 2), 2)])[0].error
    assert engine.generate([Request((1, 2), 2)])[0].error is None
