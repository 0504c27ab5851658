"""A recipe's `augment` section. Chances run from 0 to 1, and the defaults change nothing but place and side."""

from __future__ import annotations

from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field, NonNegativeFloat, PositiveFloat

Chance = Annotated[float, Field(ge=0, le=1)]


class Augment(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    scale: tuple[PositiveFloat, PositiveFloat] = (1.0, 1.0)  # times the size at which the model predicts
    halve_large: bool = False  # a frame of large things is shown at half that scale, if the model has a half view
    stretch: NonNegativeFloat = 0.0  # largest change of the aspect ratio
    flip: Chance = 0.5
    focus: Chance = 0.0  # the crop is put on an object, rare classes first
    balance: NonNegativeFloat = 0.0  # frames are drawn by their rarest class's rarity to this power
    paste: Chance = 0.0  # regions of classes that have no boxes come in from another frame
    crowd: Chance = 0.0  # a group of things cut from frames with masks is added, anywhere and overlapping
    mosaic: Chance = 0.0  # the crop is made of four frames, at half their scale
    clutter: Chance = 0.0  # warm shapes that are no objects are added
    close_up: Chance = 0.0  # a small part of the thermal band, mostly with no object, stands for the frame
    camera: Chance = 0.0  # a band gets another tone curve, sharpness and noise
    smoke: Chance = 0.0
    offset: NonNegativeFloat = 0.0  # largest shift between the bands, in pixels
    drop_rgb: Chance = 0.0
    drop_thermal: Chance = 0.0
    invent: Chance = 0.0  # a band that the frame lacks is made up
