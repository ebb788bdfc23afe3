"""A key-value cache whose rows have their own lengths, and the attention that reads it.

transformers' caches keep all rows in step: they pad prompts, cannot take in a row once decoding has
begun, and either copy themselves at every token or attend over their whole capacity.
"""

from dataclasses import dataclass
from typing import Any

import torch
from transformers import AttentionInterface
from transformers.integrations.sdpa_attention import sdpa_attention_forward

ATTENTION = "hybrid_rows"
CPU_BLOCK = 64


@dataclass(frozen=True, slots=True)
class Step:
    """Where one forward pass writes and reads."""

    cache: torch.Tensor  # layer, key or value, row, head, position, feature
    rows: torch.Tensor
    positions: torch.Tensor
    mask: torch.Tensor


def cache_shape(config: Any, rows: int, width: int) -> tuple[int, ...]:
    features = getattr(config, "head_dim", None) or config.hidden_size // config.num_attention_heads
    return config.num_hidden_layers, 2, rows, config.num_key_value_heads, width, features


def forward(model: Any, cache: torch.Tensor, tokens: list[list[int]], starts: list[int]) -> torch.Tensor:
    """Feeds each row of `cache` its tokens from its start position, and gives its next token's logits."""
    device, width = cache.device, max(starts) + len(tokens[0])
    positions = torch.tensor(starts, device=device)[:, None] + torch.arange(len(tokens[0]), device=device)
    unseen = torch.arange(width, device=device) > positions[:, None, :, None]
    mask = torch.zeros_like(unseen, dtype=cache.dtype).masked_fill_(unseen, -torch.inf)
    rows = torch.arange(len(tokens), device=device)[:, None]
    logits: torch.Tensor = model(
        input_ids=torch.tensor(tokens, device=device),
        position_ids=positions,
        use_cache=False,
        # `logits_to_keep=1` gives a strided view, for which torch copies the whole output matrix.
        logits_to_keep=torch.tensor([len(tokens[0]) - 1], device=device),
        step=Step(cache[..., :width, :], rows, positions, mask),
    ).logits
    return logits[:, -1]


def _attend(
    module: Any,
    query: torch.Tensor,
    key: torch.Tensor,
    value: torch.Tensor,
    attention_mask: None,
    step: Step | None = None,
    **options: Any,
) -> Any:
    if step is None:
        return sdpa_attention_forward(module, query, key, value, None, **options)
    keys, values = step.cache[module.layer_idx]
    keys[step.rows, :, step.positions] = key.transpose(1, 2)
    values[step.rows, :, step.positions] = value.transpose(1, 2)
    # A masked kernel works through hidden positions too, so each block is shown none beyond its own.
    size = query.shape[2] if query.is_cuda else CPU_BLOCK
    seen = keys.shape[2] - query.shape[2]
    outputs = []
    for block, mask in zip(query.split(size, dim=2), step.mask.split(size, dim=2), strict=True):
        seen += block.shape[2]
        visible = keys[:, :, :seen], values[:, :, :seen], mask[..., :seen]
        outputs.append(sdpa_attention_forward(module, block, *visible, **options)[0])
    return torch.cat(outputs, dim=1), None


AttentionInterface.register(ATTENTION, _attend)
