"""What the training loop asks of a network."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterator

import numpy as np
from torch import Tensor, nn

from mosaic_ir.errors import MosaicError
from mosaic_ir.models.model_file import ModelFile

Batch = dict[str, Tensor]


class Task(nn.Module, ABC):
    """A network with its data and losses. Built as `SomeTask(recipe, data)`, where `data` is a list of folders."""

    @abstractmethod
    def draw(self, rng: np.random.Generator, step: int, count: int) -> Batch:
        """A batch of `count` examples, on the CPU. All chance comes from `rng`, so that a resumed run repeats it."""

    @abstractmethod
    def forward(self, batch: Batch) -> dict[str, Tensor]:
        """Named losses, already weighted. The loop minimises their sum."""

    @abstractmethod
    def model_files(self) -> dict[str, ModelFile]:
        """What the run leaves, by file stem. One of them is "model"."""

    @abstractmethod
    def preview(self, batch: Batch) -> np.ndarray:
        """An RGB picture of the batch, for --dry-run."""

    def example_count(self) -> int:
        """How many examples make an epoch. Needed only by recipes that count in epochs."""
        raise MosaicError("this task has no epochs. Set `steps` instead.")

    def validate(self) -> dict[str, float]:
        """Scores on held-out data, if there is any. Every process calls it, in eval mode and without gradients."""
        return {}

    def begin_step(self, step: int) -> None:
        """Freeze, unfreeze or reweight. The outcome must depend on `step` alone."""

    def rate_factors(self) -> Iterator[tuple[nn.Parameter, float]]:
        """Each parameter that trains at some step, with its share of the learning rate."""
        return ((parameter, 1.0) for parameter in self.parameters() if parameter.requires_grad)

    def row_factors(self) -> Iterator[tuple[nn.Parameter, Tensor]]:
        """Parameters whose rows learn at different rates, with a further factor for each row."""
        return iter(())

    def class_names(self) -> list[str]:
        """What the outputs mean. A run is resumed only on data that gives the same."""
        return []

    def compile_parts(self) -> None:
        """Hand to torch.compile whatever gains from it."""
        self.compile()

    def describe(self) -> list[str]:
        """Lines for --dry-run: the data found and the weights loaded."""
        return []
