"""Chooses an engine, opens it and proves that it works."""

import os
from collections.abc import Mapping
from contextlib import ExitStack
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Literal

from hybrid_serving.chat import ChatFormat
from hybrid_serving.checks import verify
from hybrid_serving.engine import Engine, EngineError, ScoringEngine
from hybrid_serving.models import adapter_rank
from hybrid_serving.settings import EngineSettings

Kind = Literal["url", "launched", "offline", "transformers"]


def vllm_installed() -> bool:
    # Any folder named vllm on the path is found too, as a namespace package with no origin.
    spec = find_spec("vllm")
    return spec is not None and spec.origin is not None


def choose(settings: EngineSettings, *, long_lived: bool = False) -> Kind:
    """The engine that `open_engine` would open."""
    if settings.url:
        return "url"
    if settings.engine == "transformers":
        return "transformers"
    if not vllm_installed():
        if settings.engine == "auto":
            return "transformers"
        raise EngineError(
            f"The {settings.engine} engine needs vLLM, which is not installed. "
            "Install the `vllm` extra, give the url of a vLLM server, or set engine to transformers."
        )
    if settings.engine == "auto":
        return "launched" if long_lived or settings.data_parallel > 1 else "offline"
    return "launched" if settings.engine == "server" else "offline"


def open_engine(
    settings: EngineSettings, adapters: Mapping[str, Path], *, long_lived: bool = False
) -> Engine:
    """An engine that is known to enforce schemas and to apply each of the LoRA `adapters`."""
    kind = choose(settings, long_lived=long_lived)
    if kind != "url":
        for folder in adapters.values():
            adapter_rank(folder)  # a bad folder is reported before the minutes that loading takes
    check = partial(verify, chat=ChatFormat(settings.model, settings.revision), adapters=list(adapters))

    engine: ScoringEngine
    match kind:
        case "launched":
            from hybrid_serving.launch import LaunchedVllm

            return LaunchedVllm(settings, adapters, check)  # it checks after every restart too
        case "url":
            from hybrid_serving.vllm_server import VllmServer

            engine = VllmServer(settings, adapters, os.environ.get("VLLM_API_KEY"))
        case "offline":
            from hybrid_serving.vllm_offline import VllmOffline

            engine = VllmOffline(settings, adapters)
        case "transformers":
            from hybrid_serving.transformers_local import TransformersEngine

            engine = TransformersEngine(settings, adapters)
    with ExitStack() as on_failure:
        on_failure.callback(engine.close)
        check(engine)
        on_failure.pop_all()
    return engine
