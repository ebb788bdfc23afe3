"""NF4 QLoRA on (prompt, answer) token sequences."""

import random
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional as F
from torch.nn.utils.rnn import pad_sequence

from hybrid_finetune import adapters, hardware
from hybrid_finetune.batching import by_length
from hybrid_finetune.loop import fit
from hybrid_finetune.settings import Schedule

Lesson = tuple[Sequence[int], Sequence[int]]
_NO_LOSS = -100


def load_nf4(model: Path) -> Any:
    bitsandbytes = adapters.import_bitsandbytes()
    from transformers import AutoModelForCausalLM, BitsAndBytesConfig

    on_gpu = hardware.device().type == "cuda"
    loaded = AutoModelForCausalLM.from_pretrained(
        model,
        dtype=hardware.dtype(),
        device_map={"": hardware.device()},
        attn_implementation=hardware.training_attention(),
        quantization_config=BitsAndBytesConfig(
            load_in_4bit=True,
            bnb_4bit_quant_type="nf4",
            bnb_4bit_use_double_quant=on_gpu,
            bnb_4bit_compute_dtype=hardware.dtype(),
        ),
    )
    for layer in loaded.modules():
        if isinstance(layer, bitsandbytes.nn.Linear4bit):
            # Or one pass in eval mode would repack the weights, and every later gradient would be wrong.
            layer.support_avx512bf16_for_cpu = False
    if on_gpu:
        loaded.gradient_checkpointing_enable({"use_reentrant": False})
    return loaded.train()


def collate(lessons: Sequence[Lesson]) -> dict[str, Tensor]:
    """`targets` holds, at each position, the next token if that belongs to the answer."""
    ids = [torch.tensor([*prompt, *answer[:-1]]) for prompt, answer in lessons]
    targets = [torch.tensor([_NO_LOSS] * (len(prompt) - 1) + [*answer]) for prompt, answer in lessons]
    return {
        "ids": pad_sequence(ids, batch_first=True),
        "targets": pad_sequence(targets, batch_first=True, padding_value=_NO_LOSS),
    }


class AnswerLoss(torch.nn.Module):
    """Logits are computed for the answer's tokens alone; for a prompt's they would be thrown away."""

    def __init__(self, model: Any) -> None:
        super().__init__()
        self.model = model

    def forward(self, ids: Tensor, targets: Tensor) -> dict[str, Tensor]:
        answer = targets != _NO_LOSS
        with hardware.autocast():
            # Padding is on the right, where causal attention never looks, so it needs no mask.
            states = self.model.get_decoder()(input_ids=ids, use_cache=False).last_hidden_state
            logits = self.model.get_output_embeddings()(states[answer])
        return {"loss": F.cross_entropy(logits.float(), targets[answer])}


def train(
    model: Path, lessons: Sequence[Lesson], schedule: Schedule, work: Path, out: Path, name: str
) -> None:
    """Write a LoRA adapter for `model` to `out`. It is never merged: that would round it away in NF4."""
    torch.manual_seed(schedule.seed)
    base = load_nf4(model)
    adapted = adapters.add(base, schedule.lora_rank, "all-linear")
    rng = random.Random(schedule.seed)
    lengths = [len(prompt) + len(answer) for prompt, answer in lessons]
    plan = [
        [lessons[index] for index in batch]
        for _ in range(schedule.epochs_for(sum(lengths)))
        for batch in by_length(lengths, schedule.batch_tokens, rng)
    ]
    fit(AnswerLoss(base), plan, collate, schedule, work, name=name)
    if hardware.is_first_process():
        adapted.peft_config["default"].base_model_name_or_path = None  # a path of the training machine
        adapted.save_pretrained(out, save_embedding_layers=False)
        (out / "README.md").unlink(missing_ok=True)
