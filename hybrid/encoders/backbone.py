"""A trained encoder, ready to run: transformers' own on a GPU, and a leaner one for BERT's family on a CPU."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, TypeVar

import torch
from safetensors.torch import load_file
from torch import Tensor, nn

from hybrid_finetune import hardware
from hybrid_finetune.encoder import load_encoder, merge
from hybrid_finetune.unpadded import Unpadded, read_checkpoint

Network = TypeVar("Network", bound=nn.Module)


def _encoder(base: Path, trained: Mapping[str, Tensor]) -> nn.Module:
    if checkpoint := read_checkpoint(base):
        config, state = checkpoint
        return Unpadded(config, merge(state, trained))
    encoder: nn.Module = load_encoder(base, torch.float32)
    encoder.load_state_dict(merge(encoder.state_dict(), trained))
    return encoder.to(hardware.dtype())


def restore(base: Path, weights: Path, build: Callable[[Any], Network]) -> Network:
    """The trained network. `build` puts the heads on an encoder, which it names `encoder`."""
    trained = load_file(weights)
    inner = {
        name.removeprefix("encoder."): trained.pop(name)
        for name in list(trained)
        if name.startswith("encoder.")
    }
    network = build(_encoder(base, inner)).requires_grad_(False).eval()
    for name, weight in trained.items():
        network.get_parameter(name).copy_(weight)
    return network.to(hardware.device())


def batch_tokens() -> int:
    """On a CPU, a batch whose vectors stay in the cache is the fastest."""
    return 1024 if hardware.device().type == "cpu" else 32768
