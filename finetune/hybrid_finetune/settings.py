"""How to train. Importing this loads no model library."""

from pydantic import BaseModel, ConfigDict, Field


class Schedule(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    epochs: int = Field(default=5, ge=1)
    min_steps: int = Field(
        default=0, ge=0, description="A small training set gets more epochs, up to five times"
    )
    batch_tokens: int = Field(default=1024, ge=1, description="Tokens in a batch, padding included")
    accumulate: int = Field(default=1, ge=1, description="Batches in an optimiser step")
    learning_rate: float = Field(default=5e-4, gt=0)
    head_learning_rate: float = Field(default=5e-4, gt=0)
    warmup: float = Field(default=0.06, ge=0, lt=1)
    weight_decay: float = Field(default=0.01, ge=0)
    max_grad_norm: float = Field(default=1.0, gt=0)
    lora_rank: int = Field(default=16, ge=0, le=64, description="0 trains an encoder's own weights")
    frozen_layers: int = Field(default=0, ge=0, description="An encoder's lowest layers, left as they are")
    seed: int = 0

    def epochs_for(self, tokens: int) -> int:
        """How many passes to make over a training set of this many tokens."""
        steps = max(1, tokens // (self.batch_tokens * self.accumulate))
        return max(self.epochs, min(5 * self.epochs, self.min_steps // steps))
