"""Where a model runs, and in which number format."""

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


def autocast() -> torch.autocast:
    return torch.autocast(device().type, torch.bfloat16, enabled=dtype() == torch.bfloat16)


def training_attention() -> str | None:
    """On a CPU the fused kernel's bf16 backward pass takes six times as long as plain products."""
    return "eager" if device().type == "cpu" else None
