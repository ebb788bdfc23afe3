"""Loads a model and its adapters for the transformers engine."""

import logging
from collections.abc import Mapping
from pathlib import Path
from typing import Any
from unittest.mock import patch

import torch
from peft import PeftModel
from safetensors import SafetensorError
from transformers import AutoModelForCausalLM

from hybrid_serving.attention import ATTENTION
from hybrid_serving.engine import EngineError


def load_model(folder: Path, adapters: Mapping[str, Path]) -> Any:
    # peft imports bitsandbytes, which would ask the hub for a kernel.
    for noisy in ("bitsandbytes.backends.cpu.ops", "kernels"):
        logging.getLogger(noisy).setLevel(logging.ERROR)
    with patch("huggingface_hub.constants.HF_HUB_OFFLINE", True):
        return _adapt(_load(folder), adapters)


def _load(folder: Path) -> Any:
    cuda = torch.cuda.is_available()
    # Emulated bf16 is slower than fp32.
    native = torch.cuda.is_bf16_supported(False) if cuda else torch.cpu._is_avx512_bf16_supported()
    try:
        model = AutoModelForCausalLM.from_pretrained(
            folder,
            dtype=torch.bfloat16 if native else torch.float32,
            device_map="cuda" if cuda else "cpu",
            attn_implementation=ATTENTION,
        )
    except (OSError, ValueError, SafetensorError, torch.OutOfMemoryError) as error:
        raise EngineError(f"The model at {folder} could not be loaded: {error}") from error
    layers = set(getattr(model.config, "layer_types", None) or ())
    if getattr(model.config, "sliding_window", None) or layers - {"full_attention"}:
        raise EngineError(f"The model at {folder} has layers without full attention. Serve it with vLLM.")
    return model


def _adapt(model: Any, adapters: Mapping[str, Path]) -> Any:
    # Adapters stay apart from the weights: the base is served too, and a merge would round them away.
    for name, folder in adapters.items():
        try:
            if isinstance(model, PeftModel):
                model.load_adapter(folder, name, autocast_adapter_dtype=False)
            else:
                model = PeftModel.from_pretrained(model, folder, name, autocast_adapter_dtype=False)
        except (ValueError, RuntimeError, SafetensorError) as error:
            raise EngineError(
                f"The adapter at {folder} is damaged or was trained on another model: {str(error)[:300]}"
            ) from error
    return model.eval()
