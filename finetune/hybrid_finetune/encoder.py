"""A Hugging Face encoder made ready to train, in full or through LoRA, and rebuilt from what was trained."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import torch

from hybrid_finetune import adapters, hardware
from hybrid_finetune.settings import Schedule
from hybrid_finetune.unpadded import Unpadded, read_checkpoint


def load_encoder(model: Path, dtype: torch.dtype, attention: str | None = None) -> Any:
    from transformers import AutoConfig, AutoModel

    config = AutoConfig.from_pretrained(model)
    config.attention_probs_dropout_prob = 0.0  # drawing that many masks is slow on a CPU
    encoder = AutoModel.from_pretrained(model, config=config, dtype=dtype, attn_implementation=attention)
    if getattr(encoder, "pooler", None) is not None:
        encoder.pooler = None
    return encoder


def trainable_encoder(model: Path, schedule: Schedule) -> Any:
    """Word embeddings stay frozen either way: words that training never sees keep their place."""
    rank = schedule.lora_rank
    if rank and (checkpoint := read_checkpoint(model)):
        unpadded = Unpadded(*checkpoint)
        unpadded.adapt(rank, schedule.frozen_layers)
        return unpadded
    encoder = load_encoder(model, hardware.dtype() if rank else torch.float32, hardware.training_attention())
    if rank:
        linear = [name for name, module in encoder.named_modules() if isinstance(module, torch.nn.Linear)]
        adapters.add(encoder, rank, [name for name in linear if _layer(name) >= schedule.frozen_layers])
    for name, weight in encoder.named_parameters():
        weight.requires_grad &= _layer(name) >= schedule.frozen_layers
    encoder.get_input_embeddings().weight.requires_grad_(False)
    return encoder


def _layer(name: str) -> int:
    """What belongs to no layer counts with the first."""
    return next((int(part) for part in name.split(".") if part.isdigit()), 0)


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
