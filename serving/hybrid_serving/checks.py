"""Proves at start-up that an engine does what it accepts without complaint."""

import json
from collections.abc import Iterable

from hybrid_serving.chat import ChatFormat
from hybrid_serving.engine import EngineError, Request, ScoringEngine

QUESTION = "Was the soup too salty?"
# No model gives this reply to the question unless it is made to.
REPLY = '["zq",7]'
SCHEMA = json.dumps({"type": "array", "prefixItems": [{"const": "zq"}, {"const": 7}], "items": False})
LEAST_SHIFT = 1e-4


def verify(engine: ScoringEngine, chat: ChatFormat, adapters: Iterable[str]) -> None:
    prompt = chat.prompt([("user", QUESTION)])
    _check_schema(engine, prompt)
    for name in adapters:
        _check_adapter(engine, prompt + chat.answer(REPLY), name)


def _check_schema(engine: ScoringEngine, prompt: tuple[int, ...]) -> None:
    [reply] = engine.generate([Request(prompt, max_tokens=16, schema=SCHEMA)])
    if reply.error:
        raise EngineError(f"The engine failed its first request: {reply.error}")
    if reply.text != REPLY:
        raise EngineError(
            f"The engine ignores schemas: held to {REPLY}, it wrote {reply.text!r}. Use vLLM 0.32 or later "
            "with no reasoning parser, and no proxy that drops `structured_outputs` from requests."
        )


def _check_adapter(engine: ScoringEngine, probe: tuple[int, ...], name: str) -> None:
    # A busy server's arithmetic varies with its batches, so the base is scored twice to measure that.
    base, adapted, again = (engine.log_probs(probe, adapter) for adapter in (None, name, None))
    if _distance(base, adapted) <= max(LEAST_SHIFT, 2 * _distance(base, again)):
        raise EngineError(
            f"The adapter {name} is loaded but has no effect: the model scores text the same without it. "
            "Check that it was trained, and on this base model. Your own vLLM needs "
            f"`--enable-lora --lora-modules {name}=FOLDER`."
        )


def _distance(first: list[float], second: list[float]) -> float:
    return max(abs(a - b) for a, b in zip(first, second, strict=True))
