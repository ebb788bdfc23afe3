"""An encoder of BERT's family for a CPU, to run or to train through LoRA.

It runs on the real tokens alone, with attention over each run of equally long sentences. So no work goes
into padding, and a sentence's vectors do not depend on what shares its batch. It needs no import of
transformers, which would take longer than loading the model.
"""

import json
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import torch
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn import functional as F

from hybrid_finetune import adapters, hardware
from hybrid_finetune.products import Adapted, Product, product

_PREFIXES = {"bert": "bert.", "roberta": "roberta.", "xlm-roberta": "roberta."}  # of checkpoints' names
_SAMPLE = 4, 16  # sentences and tokens of the made-up text that shows each layer's typical input
_COMMON = 8000  # a vocabulary's first tokens are its commonest


def read_checkpoint(model: Path) -> tuple[Any, dict[str, Tensor]] | None:
    """A model's config and weights, if `Unpadded` can run it here."""
    config = SimpleNamespace(**json.loads((model / "config.json").read_bytes()))
    if not (
        hardware.device().type == "cpu"
        and torch.backends.mkldnn.is_available()
        and config.model_type in _PREFIXES
        and config.hidden_act == "gelu"
        and (model / "model.safetensors").is_file()
    ):
        return None
    prefix = _PREFIXES[config.model_type]
    return config, {
        name.removeprefix(prefix).replace(".gamma", ".weight").replace(".beta", ".bias"): weight
        for name, weight in load_file(model / "model.safetensors").items()
    }


@cache
def _noise(size: int, rate: float) -> Tensor:
    kept = torch.rand(2 * size, generator=torch.Generator().manual_seed(0)) >= rate
    return (kept / (1 - rate)).to(hardware.dtype())


def _dropout(x: Tensor, rate: float) -> Tensor:
    """A random stretch of one long mask: drawing a mask afresh takes longer than the product before it."""
    size = 1 << max(22, x.numel().bit_length())
    start = int(torch.randint(size, ()))
    return x * _noise(size, rate)[start : start + x.numel()].view_as(x)


class _Linear:
    """Layers that share their input, as one product. Its first input sets its scales."""

    def __init__(self, state: Mapping[str, Tensor], *names: str) -> None:
        self.names = names
        self._parts = [[state[f"{name}.{part}"] for name in names] for part in ("weight", "bias")]
        self._ahead: Product | None = None
        self._adapters: list[tuple[nn.Parameter, nn.Parameter]] = []

    def adapt(self, rank: int) -> dict[str, nn.Parameter]:
        """New adapters, drawn and named as peft does it."""
        weights = self._parts[0]
        named: dict[str, nn.Parameter] = {}
        self._back = product(torch.cat(weights).T.contiguous(), torch.zeros(weights[0].shape[1]))
        for name, weight in zip(self.names, weights, strict=True):
            down = nn.Parameter(nn.Linear(weight.shape[1], rank, bias=False).weight)
            up = nn.Parameter(torch.zeros(len(weight), rank))
            self._adapters.append((down, up))
            named |= {f"{name}.lora_A.default.weight": down, f"{name}.lora_B.default.weight": up}
        return named

    def __call__(self, x: Tensor) -> Tensor:
        if self._ahead is None:
            weight, bias = (part[0] if len(part) == 1 else torch.cat(part) for part in self._parts)
            self._ahead = product(weight, bias, x)
        if not self._adapters:
            return self._ahead(x)
        downs, ups = zip(*self._adapters, strict=True)
        down, up = torch.cat(downs).to(x.dtype), (adapters.SCALE * torch.block_diag(*ups)).to(x.dtype)
        adapted: Tensor = Adapted.apply(x, down, up, self._ahead, self._back)  # type: ignore[no-untyped-call]
        return adapted


def _norm(state: Mapping[str, Tensor], name: str, eps: float) -> Product:
    weight, bias = state[f"{name}.weight"].float(), state[f"{name}.bias"].float()
    return lambda x: F.layer_norm(x, weight.shape, weight, bias, eps)


class _Layer:
    def __init__(self, state: Mapping[str, Tensor], name: str, config: Any) -> None:
        self.heads, self.dropout = config.num_attention_heads, config.hidden_dropout_prob
        self.qkv = _Linear(state, *(f"{name}.attention.self.{part}" for part in ("query", "key", "value")))
        self.mix = _Linear(state, f"{name}.attention.output.dense")
        self.up = _Linear(state, f"{name}.intermediate.dense")
        self.down = _Linear(state, f"{name}.output.dense")
        self.linears = self.qkv, self.mix, self.up, self.down
        self.first_norm = _norm(state, f"{name}.attention.output.LayerNorm", config.layer_norm_eps)
        self.last_norm = _norm(state, f"{name}.output.LayerNorm", config.layer_norm_eps)

    def __call__(self, x: Tensor, runs: list[tuple[int, int]], training: bool) -> Tensor:
        def joined(branch: Tensor, x: Tensor) -> Tensor:
            return (_dropout(branch, self.dropout) if training else branch).add_(x)

        attended = []
        for (count, length), qkv in zip(runs, self.qkv(x).split([c * n for c, n in runs]), strict=True):
            qkv = qkv.float()  # on short sentences, attention is slower in bf16
            q, k, v = (part.transpose(1, 2) for part in qkv.view(count, length, 3, self.heads, -1).unbind(2))
            mixed = F.scaled_dot_product_attention(q, k, v)
            attended.append(mixed.transpose(1, 2).reshape(count * length, -1).to(x.dtype))
        x = self.first_norm(joined(self.mix(torch.cat(attended)), x))
        return self.last_norm(joined(self.down(F.gelu(self.up(x))), x))


class Unpadded(nn.Module):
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
        ids = torch.randint(
            min(config.vocab_size, _COMMON), _SAMPLE, generator=torch.Generator().manual_seed(0)
        )
        self.eval()(ids, torch.ones_like(ids, dtype=torch.bool))

    def adapt(self, rank: int, frozen_layers: int) -> None:
        for layer in self.layers[frozen_layers:]:
            for name, weight in (entry for part in layer.linears for entry in part.adapt(rank).items()):
                *path, last = name.split(".")
                owner: nn.Module = self
                for step in path:
                    if not hasattr(owner, step):
                        owner.add_module(step, nn.Module())
                    owner = owner.get_submodule(step)
                owner.register_parameter(last, weight)

    def get_input_embeddings(self) -> nn.Module:
        return self.words

    def forward(
        self, input_ids: Tensor, attention_mask: Tensor, token_type_ids: Tensor | None = None
    ) -> SimpleNamespace:
        lengths, order = attention_mask.sum(1).sort(stable=True)
        lengths, counts = lengths.unique_consecutive(return_counts=True)
        runs = list(zip(counts.tolist(), lengths.tolist(), strict=True))
        rank, column = attention_mask[order].nonzero(as_tuple=True)
        row = order[rank]
        x = self.words(input_ids[row, column]) + self.positions[column]
        x += self.segments[0 if token_type_ids is None else token_type_ids[row, column]]
        x = self.norm(x).to(hardware.dtype())
        if self.training:
            x = _dropout(x, self.config.hidden_dropout_prob)
        with hardware.autocast(False):
            for layer in self.layers:
                x = layer(x, runs, self.training)
        states = x.new_zeros(input_ids.numel(), x.shape[1]).index_copy_(
            0, row * input_ids.shape[1] + column, x
        )
        return SimpleNamespace(last_hidden_state=states.unflatten(0, input_ids.shape))
