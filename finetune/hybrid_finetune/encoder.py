"""A Hugging Face encoder made ready to train, in full or through LoRA, and rebuilt from what was trained."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import torch

from hybrid_finetune import adapters, hardware


def load_encoder(model: Path, dtype: torch.dtype, attention: str | None = None) -> Any:
    from transformers import AutoConfig, AutoModel

    config = AutoConfig.from_pretrained(model)
    config.attention_probs_dropout_prob = 0.0  # drawing that many masks is slow on a CPU
    encoder = AutoModel.from_pretrained(model, config=config, dtype=dtype, attn_implementation=attention)
    if getattr(encoder, "pooler", None) is not None:
        encoder.pooler = None
    return encoder


def trainable_encoder(model: Path, lora_rank: int) -> Any:
    """Word embeddings stay frozen either way: words that training never sees keep their place."""
    dtype = hardware.dtype() if lora_rank else torch.float32
    encoder = load_encoder(model, dtype, hardware.training_attention())
    encoder.get_input_embeddings().weight.requires_grad_(False)
    if lora_rank:
        linear = [name for name, module in encoder.named_modules() if isinstance(module, torch.nn.Linear)]
        adapters.add(encoder, lora_rank, linear)
    return encoder


def merge(base: Mapping[str, torch.Tensor], trained: Mapping[str, torch.Tensor]) -> dict[str, torch.Tensor]:
    """The base model's weights with the trained ones applied. LoRA is added in fp32, and then costs nothing."""
    merged = dict(base)
    for name, weight in trained.items():
        if ".lora_A." in name:
            up, layer = (
                trained[name.replace(".lora_A.", ".lora_B.")],
                name.partition(".lora_A.")[0] + ".weight",
            )
            merged[layer] = base[layer].float().addmm(up.float(), weight.float(), alpha=adapters.SCALE)
        elif ".lora_B." not in name:
            merged[name] = weight
    return merged
