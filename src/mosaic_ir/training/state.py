"""All that a run changes: the weights that learn, their moving average, the optimiser and the step."""

from __future__ import annotations

import io
import pickle
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
from torch import nn

from mosaic_ir.errors import MosaicError
from mosaic_ir.formats.writing import write_bytes
from mosaic_ir.training.recipe import Recipe
from mosaic_ir.training.task import Task

FORMAT_VERSION = 1
FREE_TO_CHANGE = {"stop_at", "workers", "compile", "save_every", "validate_every", "data_note"}


class RunState:
    def __init__(self, task: Task, recipe: Recipe, data: str | None = None) -> None:
        self.recipe, self.data = recipe, data
        self.step = 0
        self.classes = task.class_names()
        factors = dict(task.rate_factors())
        self.optimizer = _optimizer(factors, recipe)
        self._rows = [(parameter.detach(), factors) for parameter, factors in task.row_factors()]
        # Parameters that never learn, such as a frozen ViT, are rebuilt from their source and need no saving.
        self.weights = {name: value.detach() for name, value in task.named_parameters() if value in factors}
        self.weights |= dict(task.named_buffers())
        self.average = {
            name: value.clone() for name, value in self.weights.items() if recipe.average and value.is_floating_point()
        }

    def advance(self, rate: float) -> None:
        """Apply the gradients."""
        for group in self.optimizer.param_groups:
            group["lr"] = rate * group["factor"]
        before = [parameter.clone() for parameter, _ in self._rows]
        self.optimizer.step()
        # Adam undoes any scaling of a gradient, so the step itself is scaled.
        for (parameter, factors), start in zip(self._rows, before, strict=True):
            parameter.copy_(start.lerp_(parameter, factors))
        self.optimizer.zero_grad()
        self.step += 1
        if self.average:
            decay = min(self.recipe.average, self.step / (self.step + 9))  # forgets the random start quickly
            torch._foreach_lerp_(list(self.average.values()), [self.weights[name] for name in self.average], 1 - decay)

    @contextmanager
    def averaged(self) -> Iterator[None]:
        """Inside the block the task holds the averaged weights."""
        live = {name: self.weights[name].clone() for name in self.average}
        _fill(self.weights, self.average)
        try:
            yield
        finally:
            _fill(self.weights, live)

    def save(self, path: Path) -> None:
        stored = {
            "format_version": FORMAT_VERSION,
            "recipe": self.recipe.model_dump(mode="json"),
            "classes": self.classes,
            "data": self.data,
            "step": self.step,
            "weights": self.weights,
            "average": self.average,
            "optimizer": self.optimizer.state_dict(),
        }
        buffer = io.BytesIO()  # torch.save reports a full disk as a RuntimeError with no cause
        torch.save(stored, buffer)
        write_bytes(path, buffer.getvalue())

    def load(self, stored: dict[str, Any], path: Path) -> None:
        then = (
            type(self.recipe).model_validate(stored["recipe"]) if stored["recipe"]["task"] == self.recipe.task else None
        )
        changed = [key for key, now in self.recipe if key not in FREE_TO_CHANGE and now != getattr(then, key, None)]
        if changed:
            raise MosaicError(
                f"{path} belongs to a run with another {changed[0]}. "
                f"Resume with the recipe that is stored in {path.parent}, or start again with --overwrite."
            )
        if stored["classes"] != self.classes or _shapes(stored["weights"]) != _shapes(self.weights):
            raise MosaicError(f"{path} belongs to a run on data with other classes. Resume with the same --data.")
        if stored.get("data") not in (None, self.data):
            raise MosaicError(
                f"{path} belongs to a run on other data: frames or labels were added, removed or changed. "
                "Resume with the same --data, or start a new run from its model with --set start_from=FILE."
            )
        _fill(self.weights, stored["weights"])
        _fill(self.average, stored["average"])
        self.optimizer.load_state_dict(stored["optimizer"])
        self.step = stored["step"]


def read_state(path: Path) -> dict[str, Any]:
    try:
        stored = torch.load(path, map_location="cpu", weights_only=True)
    except (RuntimeError, EOFError, OSError, pickle.UnpicklingError) as error:
        raise MosaicError(f"{path} is damaged. Start again with --overwrite.") from error
    if stored["format_version"] > FORMAT_VERSION:
        raise MosaicError(f"{path} was written by a newer release. Upgrade mosaic-ir to resume it.")
    return stored


def _fill(targets: dict[str, torch.Tensor], values: dict[str, torch.Tensor]) -> None:
    for name, value in values.items():
        targets[name].copy_(value)


def _shapes(weights: dict[str, torch.Tensor]) -> dict[str, torch.Size]:
    return {name: value.shape for name, value in weights.items()}


def _optimizer(factors: dict[nn.Parameter, float], recipe: Recipe) -> torch.optim.Optimizer:
    members = defaultdict(list)
    for parameter, factor in factors.items():
        members[factor, recipe.weight_decay if parameter.ndim > 1 else 0.0].append(parameter)
    groups: list[dict[str, Any]] = [
        {"params": parameters, "factor": factor, "weight_decay": decay}
        for (factor, decay), parameters in members.items()
    ]
    if recipe.optimizer == "sgd":
        return torch.optim.SGD(groups, recipe.rate, momentum=recipe.momentum)
    return torch.optim.AdamW(groups, recipe.rate, betas=(recipe.momentum, 0.999), foreach=True)
