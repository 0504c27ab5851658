"""The settings that every training run has. Each task extends them with its own."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt


class Recipe(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    task: str
    steps: PositiveInt = 1000
    epochs: PositiveFloat | None = None  # where set, it decides `steps` from the size of the data
    stop_at: PositiveInt | None = None  # end at this step, with the schedule unfinished, for a later stage to go on
    batch: PositiveInt = 4  # examples per step, over all processes and accumulated passes
    accumulate: PositiveInt = 1
    seed: NonNegativeInt = 0

    optimizer: Literal["adamw", "sgd"] = "adamw"
    rate: PositiveFloat = 1e-4
    weight_decay: NonNegativeFloat = 0.0
    momentum: float = Field(0.9, ge=0, lt=1)
    clip: PositiveFloat | None = None  # of the gradient's norm
    warmup: NonNegativeInt = 0
    schedule: Literal["cosine", "poly", "exponential", "constant"] = "cosine"
    final_rate: float = Field(0.01, gt=0, le=1)  # the share of `rate` left at the last step
    average: float = Field(0.0, ge=0, lt=1)  # decay of the moving average of weights that is validated and saved

    precision: Literal["auto", "fp32", "bf16"] = "auto"  # auto: bf16 where the hardware is fast at it
    compile: bool | None = None  # unset: long runs on a GPU are compiled
    workers: NonNegativeInt | None = None  # loading processes; unset: four beside a GPU, else none
    save_every: PositiveInt = 200
    validate_every: PositiveInt = 1000
    data_note: str = ""  # the training data and its terms, for the model's card

    def data_sets(self, data: Sequence[Path]) -> list[Path]:
        """The data sets that `--data` stands for."""
        return list(data)

    def total_steps(self, example_count: Callable[[], int]) -> int:
        return self.steps if self.epochs is None else math.ceil(self.epochs * example_count() / self.batch)

    def rate_at(self, step: int, steps: int) -> float:
        done = step / max(steps - 1, 1)
        left = {"cosine": (1 + math.cos(math.pi * done)) / 2, "poly": (1 - done) ** 0.9, "constant": 1.0}
        share = (
            self.final_rate + (1 - self.final_rate) * left[self.schedule]
            if self.schedule in left
            else self.final_rate**done
        )
        return self.rate * share * min(1.0, (step + 1) / (self.warmup + 1))
