"""A Hugging Face encoder made ready to train, in full or through LoRA, and rebuilt from what was trained."""

from collections.abc import Mapping
from typing import Any

import torch

from hybrid_finetune import hardware

_LORA_SCALE = 2


def _load(model: str, revision: str | None, dtype: torch.dtype, attention: str | None = None) -> Any:
    from transformers import AutoConfig, AutoModel

    config = AutoConfig.from_pretrained(model, revision=revision)
    config.attention_probs_dropout_prob = 0.0  # drawing that many masks is slow on a CPU
    encoder = AutoModel.from_pretrained(
        model, revision=revision, config=config, dtype=dtype, attn_implementation=attention
    )
    if getattr(encoder, "pooler", None) is not None:
        encoder.pooler = None
    return encoder


def trainable_encoder(model: str, revision: str | None, lora_rank: int) -> Any:
    """Word embeddings stay frozen either way: words that training never sees keep their place."""
    dtype = hardware.dtype() if lora_rank else torch.float32
    encoder = _load(model, revision, dtype, hardware.training_attention())
    encoder.get_input_embeddings().weight.requires_grad_(False)
    if lora_rank:
        from peft import LoraConfig, inject_adapter_in_model

        linear = [name for name, module in encoder.named_modules() if isinstance(module, torch.nn.Linear)]
        config = LoraConfig(r=lora_rank, lora_alpha=_LORA_SCALE * lora_rank, target_modules=linear)
        inject_adapter_in_model(config, encoder)
        keep_adapters_precise(encoder)
    return encoder


def keep_adapters_precise(model: torch.nn.Module) -> None:
    """Train adapters in fp32, but leave casting to autocast: peft would copy every layer's input to fp32."""
    for weight in model.parameters():
        if weight.requires_grad:
            weight.data = weight.data.float()
    for module in model.modules():
        if hasattr(module, "cast_input_dtype_enabled"):
            module.cast_input_dtype_enabled = False  # type: ignore[assignment]


def trained_encoder(model: str, revision: str | None, weights: Mapping[str, torch.Tensor]) -> Any:
    """The base model in fp32 with `weights` applied; LoRA is merged, so it costs nothing to run."""
    encoder = _load(model, revision, torch.float32).requires_grad_(False).eval()
    for name, weight in weights.items():
        if ".lora_A." in name:
            up = weights[name.replace(".lora_A.", ".lora_B.")]
            layer = encoder.get_submodule(name.partition(".lora_A.")[0])
            layer.weight.addmm_(up.float(), weight.float(), alpha=_LORA_SCALE)
        elif ".lora_B." not in name:
            encoder.get_parameter(name).copy_(weight)
    return encoder
