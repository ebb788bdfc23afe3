"""A trained encoder, ready to run: transformers' own on a GPU, and a leaner one for BERT's family on a CPU."""

import json
from collections.abc import Callable, Mapping
from pathlib import Path
from types import SimpleNamespace
from typing import Any, TypeVar

import torch
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn import functional as F

from hybrid_finetune import hardware
from hybrid_finetune.encoder import load_encoder, merge

Network = TypeVar("Network", bound=nn.Module)
_FAMILY = {
    "bert": "bert.",
    "roberta": "roberta.",
    "xlm-roberta": "roberta.",
}  # with their checkpoints' prefixes


def _linear(state: Mapping[str, Tensor], names: list[str], then: str = "none") -> Callable[[Tensor], Tensor]:
    """Layers with one input as one product, its weights laid out for oneDNN once rather than at every call."""
    weight, bias = (
        torch.cat([state[f"{n}.{part}"].to(hardware.dtype()) for n in names]) for part in ("weight", "bias")
    )
    packed = torch.ops.mkldnn._reorder_linear_weight(weight, 1024)
    return lambda x: torch.ops.mkldnn._linear_pointwise(x, packed, bias, then, [], "none")


def _norm(state: Mapping[str, Tensor], name: str, eps: float) -> Callable[[Tensor], Tensor]:
    weight, bias = state[f"{name}.weight"].float(), state[f"{name}.bias"].float()
    return lambda x: F.layer_norm(x, weight.shape, weight, bias, eps)


class _Layer:
    def __init__(self, state: Mapping[str, Tensor], name: str, config: Any) -> None:
        self.heads = config.num_attention_heads
        self.qkv = _linear(state, [f"{name}.attention.self.{part}" for part in ("query", "key", "value")])
        self.mix = _linear(state, [f"{name}.attention.output.dense"])
        self.up = _linear(state, [f"{name}.intermediate.dense"], "gelu")
        self.down = _linear(state, [f"{name}.output.dense"])
        self.first_norm = _norm(state, f"{name}.attention.output.LayerNorm", config.layer_norm_eps)
        self.last_norm = _norm(state, f"{name}.output.LayerNorm", config.layer_norm_eps)

    def __call__(self, x: Tensor, runs: list[tuple[int, int]]) -> Tensor:
        attended = []
        for (count, length), qkv in zip(runs, self.qkv(x).split([c * n for c, n in runs]), strict=True):
            q, k, v = qkv.view(count, length, 3, self.heads, -1).permute(2, 0, 3, 1, 4)
            attended.append(
                F.scaled_dot_product_attention(q, k, v).transpose(1, 2).reshape(count * length, -1)
            )
        x = self.first_norm(self.mix(torch.cat(attended)).add_(x))
        return self.last_norm(self.down(self.up(x)).add_(x))


class Unpadded(nn.Module):
    """Runs on the real tokens alone, with attention over each run of equally long sentences.

    So no work goes into padding, and a sentence's vectors do not depend on what shares its batch.
    It needs no import of transformers, which would take longer than loading the model.
    """

    def __init__(self, config: Any, state: Mapping[str, Tensor]) -> None:
        super().__init__()
        self.config = config
        # The word vectors stay in the mapped file: most of them are never read.
        self.words: nn.Module = nn.Embedding.from_pretrained(state["embeddings.word_embeddings.weight"])
        first = 0 if config.model_type == "bert" else config.pad_token_id + 1
        self.positions = state["embeddings.position_embeddings.weight"][first:].float()
        self.segments = state["embeddings.token_type_embeddings.weight"].float()
        self.norm = _norm(state, "embeddings.LayerNorm", config.layer_norm_eps)
        self.layers = [_Layer(state, f"encoder.layer.{n}", config) for n in range(config.num_hidden_layers)]

    def get_input_embeddings(self) -> nn.Module:
        return self.words

    def forward(
        self, input_ids: Tensor, attention_mask: Tensor, token_type_ids: Tensor | None = None
    ) -> SimpleNamespace:
        lengths, counts = attention_mask.sum(1).unique_consecutive(return_counts=True)
        runs = list(zip(counts.tolist(), lengths.tolist(), strict=True))
        x = self.words(input_ids[attention_mask]) + self.positions[attention_mask.nonzero()[:, 1]]
        x += self.segments[0 if token_type_ids is None else token_type_ids[attention_mask]]
        x = self.norm(x).to(hardware.dtype())
        for layer in self.layers:
            x = layer(x, runs)
        states = x.new_zeros(*input_ids.shape, x.shape[1])
        states[attention_mask] = x
        return SimpleNamespace(last_hidden_state=states)


def _encoder(base: Path, trained: Mapping[str, Tensor]) -> nn.Module:
    config = SimpleNamespace(**json.loads((base / "config.json").read_bytes()))
    if (
        hardware.device().type == "cpu"
        and torch.backends.mkldnn.is_available()
        and config.model_type in _FAMILY
        and config.hidden_act == "gelu"
        and (base / "model.safetensors").is_file()
    ):
        state = {
            name.removeprefix(_FAMILY[config.model_type])
            .replace(".gamma", ".weight")
            .replace(".beta", ".bias"): weight
            for name, weight in load_file(base / "model.safetensors").items()
        }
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
