"""Turns conversations into token IDs, the same for training and for every engine."""

import json
import re
from collections.abc import Sequence
from functools import lru_cache

from tokenizers import Tokenizer

from hybrid_serving.engine import EngineError
from hybrid_serving.models import locate

# Stands for a message's content while the template is rendered. A private-use character.
SLOT = "\ue000"

_LONGEST_KEPT = 2000  # characters; longer texts seldom come twice, and would fill the memory

# An added token's ID, or the text between two of them, cut where contents go.
Piece = int | list[str]


class ChatFormat:
    """A model's chat template with thinking off, in which content is never read as control tokens."""

    def __init__(self, model: str, revision: str | None = None) -> None:
        from transformers import AutoTokenizer

        self._tokenizer = AutoTokenizer.from_pretrained(locate(model, revision, weights=False))
        if not self._tokenizer.chat_template:
            raise EngineError(f"{model} has no chat template. Choose an instruct model.")
        self._added: dict[str, int] = self._tokenizer.get_added_vocab()
        self._end: int = self._tokenizer.eos_token_id

        # `split_special_tokens` would still match added tokens that are not special, such as <think>.
        plain = json.loads(self._tokenizer.backend_tokenizer.to_str())
        self._plain = Tokenizer.from_str(
            json.dumps(plain | {"added_tokens": [], "truncation": None, "padding": None})
        )
        self._remembered = lru_cache(maxsize=32768)(self._encode)
        self._frame = lru_cache(maxsize=256)(self._render)

    def prompt(self, messages: Sequence[tuple[str, str]]) -> tuple[int, ...]:
        """(role, content) pairs, followed by the opening of the assistant's turn."""
        contents = (content for _, content in messages)
        tokens: list[int] = []
        for piece in self._frame(tuple(role for role, _ in messages)):
            if isinstance(piece, int):
                tokens.append(piece)
            else:
                # Content is encoded with the text around it, since tokens can span the join.
                tokens += self._tokens(piece[0] + "".join(next(contents) + text for text in piece[1:]))
        return tuple(tokens)

    def answer(self, text: str) -> tuple[int, ...]:
        """A reply, with the token that ends it."""
        return (*self._tokens(text), self._end)

    def count(self, text: str) -> int:
        return len(self._tokens(text))

    def _tokens(self, text: str) -> tuple[int, ...]:
        return (self._remembered if len(text) <= _LONGEST_KEPT else self._encode)(text)

    def _encode(self, text: str) -> tuple[int, ...]:
        # JSON can carry half of a surrogate pair, which the tokenizer refuses.
        valid = text.encode(errors="replace").decode()
        return tuple(self._plain.encode(valid, add_special_tokens=False).ids)

    def _render(self, roles: tuple[str, ...]) -> list[Piece]:
        frame = self._tokenizer.apply_chat_template(
            [{"role": role, "content": SLOT} for role in roles],
            tokenize=False,
            add_generation_prompt=True,
            enable_thinking=False,
        )
        if frame.count(SLOT) != len(roles):
            raise EngineError("The model's chat template drops or repeats messages. Choose another model.")
        added = "|".join(map(re.escape, sorted(self._added, key=len, reverse=True)))
        parts = filter(None, re.split(f"({added})", frame))
        return [self._added[part] if part in self._added else part.split(SLOT) for part in parts]
