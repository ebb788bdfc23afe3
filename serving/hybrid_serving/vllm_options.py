"""How vLLM is configured and asked, the same for a server and for the offline engine."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from hybrid_serving.engine import Completion, Request, failed
from hybrid_serving.models import adapter_rank, locate, usable_context
from hybrid_serving.schemas import pattern
from hybrid_serving.settings import EngineSettings

ENVIRONMENT = {
    "VLLM_NO_USAGE_STATS": "1",
    "DO_NOT_TRACK": "1",
    "HF_HUB_DISABLE_TELEMETRY": "1",
    # Otherwise vLLM finds its address by opening a socket towards a public one, and listens there.
    "VLLM_HOST_IP": "127.0.0.1",
    "GLOO_SOCKET_IFNAME": "lo",
    # The default of 5 s is too little for a large taxonomy and a large vocabulary.
    "VLLM_REGEX_COMPILATION_TIMEOUT_S": "120",
}
RANKS = (8, 16, 32, 64)
START_ADVICE = "If memory ran out, lower context, set quantization, or raise gpu_memory or tensor_parallel."


def engine_arguments(settings: EngineSettings, adapters: Mapping[str, Path]) -> dict[str, Any]:
    folder = locate(settings.model, settings.revision)
    arguments: dict[str, Any] = {
        "model": str(folder),
        "max_model_len": usable_context(folder, settings.context),
        "max_num_seqs": settings.concurrency,
        "gpu_memory_utilization": settings.gpu_memory,
        "tensor_parallel_size": settings.tensor_parallel,
        "enforce_eager": settings.eager,
        "enable_prefix_caching": True,
        "structured_outputs_config": {"backend": "outlines"},
    }
    if settings.quantization:
        arguments["quantization"] = settings.quantization
    if adapters:
        rank = max(map(adapter_rank, adapters.values()))
        arguments["enable_lora"] = True
        arguments["max_loras"] = len(adapters)
        arguments["max_lora_rank"] = min(allowed for allowed in RANKS if allowed >= rank)
    return arguments


def sampling(request: Request) -> dict[str, Any]:
    return {
        "max_tokens": request.max_tokens,
        "temperature": request.temperature,
        # No seed: on a CPU, vLLM 0.32 dies when a seeded request's prompt takes more than one step.
        # A server fills what is left out from the model's own generation settings.
        "top_p": 1.0,
        "top_k": 0,
        "repetition_penalty": 1.0,
        "structured_outputs": {"regex": pattern(request.schema)} if request.schema else None,
    }


def completion(text: str, finish: str | None, prompt: int, cached: int | None, generated: int) -> Completion:
    if finish not in ("stop", "length"):
        return failed(f"vLLM gave up on the request: {finish}")
    return Completion(text, "stop" if finish == "stop" else "length", None, prompt, cached or 0, generated)
