"""A Hugging Face encoder made ready to train, in full or through LoRA, and rebuilt from what was trained."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, TypeVar

import torch

from hybrid_finetune import adapters, hardware

Network = TypeVar("Network", bound=torch.nn.Module)


def _load(model: Path, dtype: torch.dtype, attention: str | None = None) -> Any:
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
    encoder = _load(model, dtype, hardware.training_attention())
    encoder.get_input_embeddings().weight.requires_grad_(False)
    if lora_rank:
        linear = [name for name, module in encoder.named_modules() if isinstance(module, torch.nn.Linear)]
        adapters.add(encoder, lora_rank, linear)
    return encoder


def restore(model: Path, weights: Mapping[str, torch.Tensor], build: Callable[[Any], Network]) -> Network:
    """The trained network, ready to run. `build` puts the heads on an encoder, which it names `encoder`.

    LoRA is merged in fp32, so it costs nothing to run and is not rounded away first.
    """
    encoder = _load(model, torch.float32)
    network = build(encoder).requires_grad_(False).eval()
    for name, weight in weights.items():
        if ".lora_A." in name:
            up = weights[name.replace(".lora_A.", ".lora_B.")]
            layer = network.get_parameter(name.partition(".lora_A.")[0] + ".weight")
            layer.addmm_(up.float(), weight.float(), alpha=adapters.SCALE)
        elif ".lora_B." not in name:
            network.get_parameter(name).copy_(weight)
    encoder.to(hardware.dtype())
    return network.to(hardware.device())
