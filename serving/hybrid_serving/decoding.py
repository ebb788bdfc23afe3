"""Continuous batching: a finished reply leaves the batch, and a waiting one takes its row."""

import math
from typing import Any

import torch

from hybrid_serving.attention import cache_shape, forward
from hybrid_serving.sampling import Reply

# Long prompts are read in pieces, which bounds the memory of the mask and the activations.
PREFILL_TOKENS = 1024


def decode(model: Any, replies: list[Reply], most_rows: int, cache_bytes: int) -> None:
    """Writes every reply to its end."""
    waiting = sorted(replies, key=_width)
    while waiting:
        # Every row of a batch is as wide as its widest, so much shorter ones wait for the next.
        width = _width(waiting[-1])
        similar = [reply for reply in waiting if 2 * _width(reply) > width]
        del waiting[-len(similar) :]
        row_bytes = math.prod(cache_shape(model.config, 1, width)) * model.dtype.itemsize
        rows = max(1, min(len(similar), most_rows, cache_bytes // row_bytes))
        Batch(model, rows, width).run(similar)


def _width(reply: Reply) -> int:
    return len(reply.request.prompt) + reply.request.max_tokens


class Batch:
    """The replies in progress. They fill the first rows of the cache, with no gaps."""

    def __init__(self, model: Any, rows: int, width: int) -> None:
        self._model = model
        self._rows = rows
        self._live: list[Reply] = []
        shape = cache_shape(model.config, rows, width)
        # Zeros, since a mask does not hide a NaN left in unwritten memory.
        self._cache = torch.zeros(shape, dtype=model.dtype, device=model.device)

    def run(self, waiting: list[Reply]) -> None:
        while waiting or self._live:
            if waiting and len(self._live) < self._rows:
                self._admit(waiting.pop())
            else:
                self._step()
            self._release()

    def _admit(self, reply: Reply) -> None:
        prompt, row = reply.request.prompt, len(self._live)
        if self._live:
            # The last token is always fed, for its logits.
            shared = [_shared(prompt[:-1], other.request.prompt) for other in self._live]
            reply.cached_tokens = max(shared)
            self._copy(shared.index(reply.cached_tokens), row, reply.cached_tokens)
        for start in range(reply.cached_tokens, len(prompt), PREFILL_TOKENS):
            piece = list(prompt[start : start + PREFILL_TOKENS])
            logits = forward(self._model, self._cache[:, :, row : row + 1], [piece], [start])
        reply.extend(logits[0].float().numpy(force=True))
        self._live.append(reply)

    def _step(self) -> None:
        tokens = [reply.tokens[-1:] for reply in self._live]
        starts = [_fed(reply) for reply in self._live]
        logits = forward(self._model, self._cache[:, :, : len(self._live)], tokens, starts)
        for reply, scores in zip(self._live, logits.float().numpy(force=True), strict=True):
            reply.extend(scores)

    def _release(self) -> None:
        for row in reversed(range(len(self._live))):
            if self._live[row].finish:
                last = self._live.pop()
                if row < len(self._live):
                    self._copy(len(self._live), row, _fed(last))
                    self._live[row] = last

    def _copy(self, source: int, target: int, length: int) -> None:
        self._cache[:, :, target, :, :length] = self._cache[:, :, source, :, :length]


def _fed(reply: Reply) -> int:
    """How many of a reply's positions are in the cache: all but its newest token."""
    return len(reply.request.prompt) + len(reply.tokens) - 1


def _shared(first: tuple[int, ...], second: tuple[int, ...]) -> int:
    differences = (place for place, (a, b) in enumerate(zip(first, second, strict=False)) if a != b)
    return next(differences, min(len(first), len(second)))
