"""LoRA through peft."""

import logging
import sys
from typing import Any

SCALE = 2


def import_bitsandbytes() -> Any:
    """Hide `kernels` from it: on import it would fetch compiled code from the model hub, unasked."""
    logging.getLogger("bitsandbytes.backends.cpu.ops").setLevel(logging.ERROR)
    kernels = sys.modules.get("kernels")
    sys.modules["kernels"] = None  # type: ignore[assignment]
    try:
        import bitsandbytes
    finally:
        del sys.modules["kernels"]
        if kernels:
            sys.modules["kernels"] = kernels
    return bitsandbytes


def add(model: Any, rank: int, layers: list[str] | str) -> Any:
    """Put adapters into `model`, freeze the rest, and return peft's wrapper, which can save them."""
    import_bitsandbytes()
    from peft import LoraConfig, get_peft_model

    adapted = get_peft_model(model, LoraConfig(r=rank, lora_alpha=SCALE * rank, target_modules=layers))
    # The adapters are fp32. Autocast sees to their products; peft would first copy each input to fp32.
    for module in model.modules():
        if hasattr(module, "cast_input_dtype_enabled"):
            module.cast_input_dtype_enabled = False
    return adapted
