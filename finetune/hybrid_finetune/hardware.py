"""Where a model runs, and in which number format."""

import gc
import os

import torch


def device() -> torch.device:
    """This process's own GPU under `accelerate launch`; else the first GPU; else the CPU."""
    if torch.cuda.is_available():
        return torch.device("cuda", int(os.environ.get("LOCAL_RANK", "0")))
    return torch.device("cpu")


def dtype() -> torch.dtype:
    """bf16 only where the hardware has it: emulated, it is several times slower than fp32."""
    if torch.cuda.is_available():
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        native = torch.cpu._is_avx512_bf16_supported() or torch.cpu._is_amx_tile_supported()
    return torch.bfloat16 if native else torch.float32


def prefers_int8() -> bool:
    """With VNNI, int8 products are twice as fast as bf16. AMX leaves too little for them to save."""
    return torch.cpu._is_vnni_supported() and not torch.cpu._is_amx_tile_supported()


def autocast(wanted: bool = True) -> torch.autocast:
    return torch.autocast(device().type, torch.bfloat16, enabled=wanted and dtype() == torch.bfloat16)


def training_attention() -> str | None:
    """On a CPU the fused kernel's bf16 backward pass takes six times as long as plain products."""
    return "eager" if device().type == "cpu" else None


def is_first_process() -> bool:
    """Under `accelerate launch` every process trains, and the first alone writes."""
    return os.environ.get("RANK", "0") == "0"


def release() -> None:
    """Give a finished model's memory back, so that the next one, or vLLM, can have it."""
    gc.collect()
    torch.cuda.empty_cache()


def leave_group() -> None:
    """End multi-process training, and hide its traces from an engine that forms a group of its own."""
    if torch.distributed.is_available() and torch.distributed.is_initialized():
        torch.distributed.destroy_process_group()
        for name in (
            "WORLD_SIZE",
            "LOCAL_WORLD_SIZE",
            "MASTER_ADDR",
            "MASTER_PORT",
            "TORCHELASTIC_USE_AGENT_STORE",
        ):
            os.environ.pop(name, None)


def gpu_gigabytes() -> float:
    """The memory of the GPU that would be used, in GiB; 0 without one."""
    return (
        torch.cuda.get_device_properties(device()).total_memory / 2**30 if torch.cuda.is_available() else 0.0
    )
