"""The one training loop."""

from __future__ import annotations

import gc
import math
from contextlib import nullcontext
from dataclasses import replace
from functools import reduce
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.parallel import DistributedDataParallel

from mosaic_ir import processes
from mosaic_ir.errors import MosaicError
from mosaic_ir.models.compiling import compile_if_possible
from mosaic_ir.models.model_file import write_model
from mosaic_ir.tensors import fast_at_bf16
from mosaic_ir.training.batches import Batches
from mosaic_ir.training.log import Log
from mosaic_ir.training.recipe import Recipe
from mosaic_ir.training.state import RunState
from mosaic_ir.training.task import Batch, Task

RESUME_FILE = "resume.pt"
WORTH_COMPILING = 2000  # steps
LOG_EVERY = 10


class Run:
    def __init__(self, task: Task, recipe: Recipe, out: Path, device: torch.device, data: str | None = None) -> None:
        """`data` is a stamp of the data, which a resumed run must match."""
        self.rank, world = processes.shard()
        self._group = processes.group_for(device) if world > 1 else None
        self.task, self.recipe, self.out, self.device = task.to(device), recipe, out, device
        self.steps = recipe.total_steps(task.example_count)
        self.bf16 = fast_at_bf16(device) if recipe.precision == "auto" else recipe.precision == "bf16"
        self.batches = Batches(task, recipe)
        self.state = RunState(task, recipe, data)
        self._learning: list[bool] = []
        self._wrapped: nn.Module = task
        long_on_gpu = device.type == "cuda" and self.steps >= WORTH_COMPILING
        if long_on_gpu if recipe.compile is None else recipe.compile:
            compile_if_possible(task.compile_parts, device)

    def train(self) -> dict[str, float]:
        """Run to the last step, and return the last validation's scores."""
        last = min(self.steps, self.recipe.stop_at or self.steps)
        with Log(self.out, self.state.step, last, quiet=self.rank > 0) as log:
            for batches in self.batches.stream(range(self.state.step, last), self.device):
                losses = self._step(batches)
                step = self.state.step
                if step % LOG_EVERY == 0 or step == last:
                    log.losses(step, self._finite(losses))
                if step % self.recipe.save_every == 0 or step == last:
                    self._save_state()
                if step % self.recipe.validate_every == 0 and step < last:
                    log.scores(step, self._publish())
            scores = self._publish()
            log.scores(last, scores)
        return scores

    def _step(self, batches: list[Batch]) -> dict[str, Tensor]:
        step = self.state.step
        entropy = np.random.SeedSequence([self.recipe.seed, step, self.rank])
        torch.manual_seed(int(entropy.generate_state(1)[0]))
        self.task.train()
        self.task.begin_step(step)
        network = self._shared()
        for batch in batches:
            with network.no_sync() if self._group is not None and batch is not batches[-1] else nullcontext():
                with torch.autocast(self.device.type, torch.bfloat16, enabled=self.bf16):
                    losses: dict[str, Tensor] = network(batch)
                (reduce(torch.add, losses.values()) / len(batches)).backward()
        if self.recipe.clip:
            nn.utils.clip_grad_norm_(self.task.parameters(), self.recipe.clip, foreach=True)
        self.state.advance(self.recipe.rate_at(step, self.steps))
        return losses

    def _shared(self) -> Any:
        """The task, wrapped for many processes. A wrap shares only gradients that it knew of, so thawing renews it."""
        learning = [parameter.requires_grad for parameter in self.task.parameters()]
        if learning != self._learning and self._group is not None:
            self._wrapped = self.task
            gc.collect()  # drops the old wrap, and its hooks with it
            # A batch may lack a kind of label, and then its head gets no gradient.
            self._wrapped = DistributedDataParallel(self.task, process_group=self._group, find_unused_parameters=True)
        self._learning = learning
        return self._wrapped

    def _finite(self, losses: dict[str, Tensor]) -> dict[str, float]:
        values = {name: loss.item() for name, loss in losses.items()}
        if not math.isfinite(sum(values.values())):
            raise self._diverged()
        return values

    def _diverged(self) -> MosaicError:
        return MosaicError(f"training diverged by step {self.state.step}; the last checkpoint is kept. Lower `rate`.")

    def _check_weights(self) -> None:
        if not torch.stack([value.isfinite().all() for value in self.state.weights.values()]).all():
            raise self._diverged()

    def _save_state(self) -> None:
        self._check_weights()
        if self.rank == 0:
            self.state.save(self.out / RESUME_FILE)

    def _publish(self) -> dict[str, float]:
        """Validate the averaged weights, and write them as the run's models."""
        self._check_weights()
        with self.state.averaged(), torch.no_grad():
            for buffer in () if self._group is None else self.task.buffers():
                torch.distributed.broadcast(buffer, 0, self._group)  # each process has its own batch statistics
            scores = self.task.eval().validate()
            if self.rank == 0:
                for stem, model in self.task.model_files().items():
                    write_model(self.out / f"{stem}.safetensors", replace(model, card=self._card(scores) | model.card))
        return scores

    def _card(self, scores: dict[str, float]) -> dict[str, Any]:
        # Models get shared, so a file that the recipe names is given without its folder.
        recipe = {
            key: Path(value).name if isinstance(value, str) and Path(value).is_absolute() else value
            for key, value in self.recipe.model_dump(mode="json").items()
        }
        return {"data": self.recipe.data_note, "recipe": recipe, "steps": self.state.step, "scores": scores}
