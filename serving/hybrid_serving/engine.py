"""What every text-generation engine takes and returns."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, Protocol

CLOSED = "the engine is closed"


class EngineError(RuntimeError):
    """The engine as a whole cannot serve. The message names the cause and the remedy."""


@dataclass(frozen=True, slots=True)
class Request:
    """A prompt as token IDs, so that training and every engine see the very same tokens."""

    prompt: tuple[int, ...]
    max_tokens: int
    schema: str | None = None
    adapter: str | None = None
    temperature: float = 0.0
    seed: int = 0  # vLLM is not sent it


@dataclass(frozen=True, slots=True)
class Completion:
    """One reply. `length` means that it was cut; `error` that this request alone failed."""

    text: str
    finish: Literal["stop", "length", "error"]
    error: str | None = None
    prompt_tokens: int = 0
    cached_tokens: int = 0
    generated_tokens: int = 0


class Engine(Protocol):
    @property
    def context(self) -> int:
        """The most tokens that a prompt and its reply may hold together."""

    def generate(self, requests: Sequence[Request]) -> list[Completion]:
        """One completion per request, in order. A failed request never takes the others with it."""

    def healthy(self) -> bool:
        """Whether a request sent now can be answered."""

    def close(self) -> None: ...


class ScoringEngine(Engine, Protocol):
    """An engine that can show whether an adapter changes the model."""

    def log_probs(self, tokens: tuple[int, ...], adapter: str | None) -> list[float]:
        """The log-probability of each token after the first, given those before it."""


def failed(reason: str) -> Completion:
    return Completion("", "error", reason)
