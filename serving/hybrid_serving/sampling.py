"""Chooses one reply's tokens, under its schema."""

from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from hybrid_serving.engine import Request


class Reply:
    """A reply being written. `index` is outlines' automaton over tokens for the request's schema."""

    def __init__(self, request: Request, index: Any, end: int) -> None:
        self.request = request
        self.tokens: list[int] = []
        self.cached_tokens = 0
        self.finish: Literal["stop", "length"] | None = None
        self._end = end
        self._index = index
        self._state = None if index is None else index.get_initial_state()
        self._random = np.random.default_rng(request.seed % 2**64)

    def extend(self, logits: NDArray[np.float32]) -> None:
        if self.request.temperature:
            # The best score under Gumbel noise is a sample, within any subset of the tokens too.
            logits = logits / self.request.temperature + self._random.gumbel(size=len(logits))
        token = int(logits.argmax())
        # The model's own choice is usually allowed, and then no mask is needed.
        if self._index is not None and not self._advance(token):
            allowed = np.sort(self._index.get_allowed_tokens(self._state))
            token = int(allowed[logits[allowed].argmax()])
            self._advance(token)
        self.tokens.append(token)
        if token == self._end:
            self.finish = "stop"
        elif len(self.tokens) == self.request.max_tokens:
            self.finish = "length"

    def _advance(self, token: int) -> bool:
        state = self._index.get_next_state(self._state, token)
        if state is not None:
            self._state = state
        return state is not None
