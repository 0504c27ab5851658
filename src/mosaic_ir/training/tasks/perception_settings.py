"""The settings of a perception recipe."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, NonNegativeFloat, PositiveFloat, field_serializer

from mosaic_ir.errors import MosaicError
from mosaic_ir.perception.config import MULTIPLE, Config
from mosaic_ir.training.augment.settings import Augment, Chance
from mosaic_ir.training.recipe import Recipe

Side = Annotated[int, Field(ge=2 * MULTIPLE, multiple_of=MULTIPLE)]


class Source(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    share: PositiveFloat = 1.0  # of each batch, beside the other sources' shares
    augment: Augment = Augment()  # only what is set here changes the recipe's

    @field_serializer("augment")
    def _only_changes(self, augment: Augment) -> dict[str, object]:
        return augment.model_dump(mode="json", exclude_unset=True)


class PerceptionSettings(Recipe):
    preset: Literal["base", "small", "hybrid", "fast", "tiny"] = "small"
    start_from: str | None = None  # a model to go on from, which then stands in for the preset, or ViTDet's checkpoint
    model: Config = Config()  # only what is set here changes the preset
    tasks: tuple[Literal["boxes", "mask", "saliency"], ...] | None = None  # unset: all that the data has labels for
    only_new: bool = False  # drop the classes and heads of `start_from` that the data has no labels for
    teacher: str | None = None  # a model that labels what the data leaves open; unset: `start_from`, for what is kept
    imitation: NonNegativeFloat = 0.0  # weight of giving the teacher's features
    retention: NonNegativeFloat = 0.0  # weight of giving its scores, for the classes that the data does not list
    rehearsal: Chance = 0.0  # crops of a rendered street that are added for the teacher, as a share of the batch
    hold_out: float = Field(0.0, ge=0, lt=1)  # share of the frames to validate on, where the data has no such split

    crops: tuple[tuple[Side, Side], ...] = Field(
        ((256, 320),), min_length=1
    )  # (H, W), each for an equal share of the steps
    augment: Augment = Augment()
    sources: dict[str, Source] = Field({})  # where set, --data is one folder of data sets with these names

    join_at: Chance = 0.0  # share of the steps for which the pool trains without the ViT; needs heads=fpn
    thaw_at: Chance = 0.75  # share of the steps after which the ViT learns; 1 keeps it frozen
    vit_rate: PositiveFloat = 1.0  # the ViT's share of `rate`, before layer decay
    layer_decay: float = Field(0.7, gt=0, le=1)
    settle_at: Chance = 1.0  # share of the steps after which batch statistics are fixed
    class_weighting: NonNegativeFloat = 1.0  # power of the mask classes' weights
    dice: NonNegativeFloat = 0.0
    pool_rate: PositiveFloat = 1.0  # the pool's share of `rate`
    new_rate: PositiveFloat = 1.0  # the same of the classifiers' rows for classes that `start_from` lacks
    calibrate: bool = False  # shift the scores at each validation, so that 0.5 is the best threshold there

    @field_serializer("model")
    def _only_changes(self, model: Config) -> dict[str, object]:
        return model.model_dump(mode="json", exclude_unset=True)

    def rate_at(self, step: int, steps: int) -> float:
        """The rate warms up again when the ViT joins."""
        since = step - self.join_at * steps
        rejoining = self.join_at and 0 <= since < self.warmup
        return super().rate_at(step, steps) * ((since + 1) / (self.warmup + 1) if rejoining else 1)

    def data_sets(self, data: Sequence[Path]) -> list[Path]:
        if self.sources and (len(data) != 1 or not all((data[0] / name).is_dir() for name in self.sources)):
            raise MosaicError(f"--data must be one folder that holds {', '.join(self.sources)}. See `mosaic prepare`.")
        return [data[0] / name for name in self.sources] or list(data)
