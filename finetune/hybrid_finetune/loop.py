"""The one training loop: transformers' Trainer over a fixed plan of batches, with checkpoints and resume."""

import math
import shutil
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, TypeVar

import torch
from safetensors import safe_open
from safetensors.torch import load_file, save_file
from tqdm import tqdm
from transformers import PrinterCallback, Trainer, TrainerCallback, TrainingArguments

from hybrid_finetune import hardware
from hybrid_finetune.settings import Schedule

Batch = TypeVar("Batch")
_WEIGHTS = "trained.safetensors"


def trained_weights(model: torch.nn.Module) -> dict[str, torch.Tensor]:
    return {name: weight.detach().cpu() for name, weight in model.named_parameters() if weight.requires_grad}


class _Trainer(Trainer):
    """Checkpoints hold the trained weights alone: the frozen base may be many gigabytes."""

    def save_model(self, output_dir: str, _internal_call: bool = False) -> None:
        if self.args.should_save:
            Path(output_dir).mkdir(parents=True, exist_ok=True)
            save_file(trained_weights(self.model), Path(output_dir) / _WEIGHTS)

    def _load_from_checkpoint(self, resume_from_checkpoint: str, model: Any = None) -> None:
        self.model.load_state_dict(load_file(Path(resume_from_checkpoint) / _WEIGHTS), strict=False)

    def floating_point_ops(self, inputs: Any) -> int:
        return 0  # Trainer would count the parameters anew at every step


class _Progress(TrainerCallback):
    def __init__(self, name: str) -> None:
        self.name = name

    def on_train_begin(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        self.bar = tqdm(
            desc=f"Training {self.name}",
            total=state.max_steps,
            initial=state.global_step,
            unit="step",
            smoothing=0.02,
            mininterval=0.5 if sys.stderr.isatty() else 60,
            maxinterval=math.inf,
            disable=not state.is_world_process_zero,
        )

    def on_step_end(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        self.bar.update()

    def on_log(self, args: Any, state: Any, control: Any, logs: dict[str, float], **_: Any) -> None:
        if "loss" in logs:
            if not math.isfinite(logs["loss"]):
                raise FloatingPointError(
                    f"The loss of {self.name} is no longer finite. Lower its learning_rate."
                )
            self.bar.set_postfix(loss=f"{logs['loss']:.3f}", refresh=False)

    def on_train_end(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        self.bar.close()


class _KeepBest(TrainerCallback):
    """The score is stored with the weights, so that a resumed run knows what it has to beat."""

    def __init__(
        self, model: torch.nn.Module, score: Callable[[], float], steps: set[int], path: Path
    ) -> None:
        self.model, self.score, self.steps, self.path = model, score, steps, path

    def on_step_end(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        if state.global_step not in self.steps or not state.is_world_process_zero:
            return
        self.model.eval()
        score = self.score()
        stored: Any = self.path.exists() and safe_open(self.path, "pt")
        if not stored or score >= float(stored.metadata()["score"]):
            save_file(trained_weights(self.model), self.path.with_suffix(".part"), {"score": str(score)})
            self.path.with_suffix(".part").replace(self.path)


def fit(
    model: torch.nn.Module,
    plan: Sequence[Batch],
    collate: Callable[[Batch], dict[str, Any]],
    schedule: Schedule,
    work: Path,
    *,
    name: str,
    is_head: Callable[[str], bool] = lambda _: False,
    score: Callable[[], float] | None = None,
    score_after: Sequence[int] = (),
) -> None:
    """Train `model`, whose forward returns {"loss": ...}, on every batch of `plan` in turn.

    `work` must belong to this model, plan and schedule alone: a run that finds checkpoints there resumes.
    With `score`, the model is scored after so many batches, and ends with the weights that scored highest.
    """
    finished = work / _WEIGHTS
    if finished.exists():
        model.load_state_dict(load_file(finished), strict=False)
        return
    model.to(hardware.device())
    weights = [(is_head(key), weight) for key, weight in model.named_parameters() if weight.requires_grad]
    groups = [
        {"params": [weight for head, weight in weights if head == wanted], "lr": rate}
        for wanted, rate in ((False, schedule.learning_rate), (True, schedule.head_learning_rate))
    ]
    steps = math.ceil(len(plan) / schedule.accumulate)
    trainer = _Trainer(
        model=model,
        args=TrainingArguments(
            output_dir=str(work),
            use_cpu=hardware.device().type == "cpu",
            num_train_epochs=1,
            per_device_train_batch_size=1,
            gradient_accumulation_steps=schedule.accumulate,
            train_sampling_strategy="sequential",
            warmup_steps=schedule.warmup,
            max_grad_norm=schedule.max_grad_norm,
            save_steps=min(200, max(2, steps // 10)),
            save_total_limit=2,
            logging_steps=min(50, steps),
            logging_nan_inf_filter=False,
            disable_tqdm=True,
            report_to="none",
            remove_unused_columns=False,
            dataloader_pin_memory=False,
            ddp_find_unused_parameters=any(head for head, _ in weights),
            seed=schedule.seed,
        ),
        train_dataset=plan,
        data_collator=lambda batches: collate(batches[0]),
        optimizers=(torch.optim.AdamW(groups, weight_decay=schedule.weight_decay, fused=True), None),
        callbacks=[_Progress(name)],
    )
    trainer.remove_callback(PrinterCallback)
    best = work / f"best-{_WEIGHTS}"
    if score:
        marks = {math.ceil(batches / schedule.accumulate) for batches in score_after}
        trainer.add_callback(_KeepBest(model, score, marks, best))
    # The state file is written last, so a checkpoint without it was interrupted.
    whole = [state.parent for state in work.glob("checkpoint-*/trainer_state.json") if state.stat().st_size]
    latest = max(whole, key=lambda folder: int(folder.name.rpartition("-")[2]), default=None)
    trainer.train(resume_from_checkpoint=latest and str(latest))
    if trainer.args.should_save:
        if best.exists():
            model.load_state_dict(load_file(best), strict=False)
        trainer.save_model(str(work / "last"))
        (work / "last" / _WEIGHTS).replace(finished)
        for folder in work.glob("checkpoint-*"):
            shutil.rmtree(folder)
    trainer.accelerator.wait_for_everyone()
