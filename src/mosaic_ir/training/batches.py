"""A run's batches. Each follows from (seed, step) alone, so a resumed run sees what an unbroken one would."""

from __future__ import annotations

import copy
import sys
from collections.abc import Iterator
from typing import Any

import numpy as np
import torch
from torch.utils.data import DataLoader, Dataset

from mosaic_ir.errors import MosaicError
from mosaic_ir.processes import shard
from mosaic_ir.training.recipe import Recipe
from mosaic_ir.training.task import Batch, Task

START_METHOD = "fork" if sys.platform == "linux" else "spawn"  # forked workers share the data's memory


class Batches(Dataset[list[Batch] | MosaicError]):
    """Item `step` holds this process's batches for the accumulated passes of that step."""

    def __init__(self, task: Task, recipe: Recipe) -> None:
        self.task, self.recipe = task, recipe
        self.rank, world = shard()
        self.count, rest = divmod(recipe.batch, world * recipe.accumulate)
        if rest:
            raise MosaicError(
                f"a batch of {recipe.batch} cannot be split over {world} process(es) and {recipe.accumulate} pass(es). "
                f"Set batch to a multiple of {world * recipe.accumulate}."
            )

    def __getstate__(self) -> dict[str, Any]:
        """What a worker is sent where it cannot be forked. It only draws, so its copy of the task has no weights."""
        tensors = (*self.task.parameters(), *self.task.buffers())
        hollow = {id(tensor): torch.empty_like(tensor, device="meta") for tensor in tensors}
        return vars(self) | {"task": copy.deepcopy(self.task, hollow)}

    def __getitem__(self, step: int) -> list[Batch] | MosaicError:
        parts = range(self.rank * self.recipe.accumulate, (self.rank + 1) * self.recipe.accumulate)
        try:
            return [
                self.task.draw(np.random.default_rng([self.recipe.seed, step, part]), step, self.count)
                for part in parts
            ]
        except MosaicError as error:
            return error  # raised in a worker, it would come back with a traceback in its message

    def stream(self, steps: range, device: torch.device) -> Iterator[list[Batch]]:
        on_gpu = device.type == "cuda"
        workers = 4 * on_gpu if self.recipe.workers is None else self.recipe.workers
        start = START_METHOD if workers else None
        loader = DataLoader(
            self, None, sampler=steps, num_workers=workers, pin_memory=on_gpu, multiprocessing_context=start
        )
        for batches in loader:
            if isinstance(batches, MosaicError):
                raise batches
            yield [{key: value.to(device, non_blocking=True) for key, value in batch.items()} for batch in batches]
