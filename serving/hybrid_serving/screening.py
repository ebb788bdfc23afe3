"""Keeps requests that cannot be answered away from the model, so that they fail alone."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import replace

from hybrid_serving.engine import Completion, Request, failed
from hybrid_serving.schemas import pattern


def screened(
    requests: Sequence[Request],
    context: int,
    adapters: Collection[str],
    run: Callable[[list[Request]], list[Completion]],
) -> list[Completion]:
    """Passes the sound requests to `run`, each with no more `max_tokens` than the context has room for."""
    faults = [_fault(request, context, adapters) for request in requests]
    sound = [
        replace(request, max_tokens=min(request.max_tokens, context - len(request.prompt)))
        for request, fault in zip(requests, faults, strict=True)
        if not fault
    ]
    completions = iter(run(sound) if sound else ())
    return [failed(fault) if fault else next(completions) for fault in faults]


def _fault(request: Request, context: int, adapters: Collection[str]) -> str | None:
    if not request.prompt:
        return "the prompt is empty"
    if len(request.prompt) >= context:
        return f"a prompt of {len(request.prompt)} tokens leaves no room in a context of {context}"
    if request.max_tokens < 1 or not 0 <= request.temperature <= 2:
        return "max_tokens must be at least 1, and temperature from 0 to 2"
    if request.adapter is not None and request.adapter not in adapters:
        return f"no adapter named {request.adapter} is loaded"
    if request.schema is not None:
        try:
            pattern(request.schema)
        except (ValueError, TypeError) as error:
            return f"the schema cannot be enforced: {error}"
    return None
