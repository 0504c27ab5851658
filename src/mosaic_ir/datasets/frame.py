"""The files of one labelled frame, and reading them into an example."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from mosaic_ir.classes import plain
from mosaic_ir.datasets.sample import Boxes, Example, Sample
from mosaic_ir.errors import MosaicError
from mosaic_ir.formats.bands import read_rgb, read_thermal
from mosaic_ir.formats.images import read_image
from mosaic_ir.formats.labels.box import Box
from mosaic_ir.formats.labels.coco import CocoIds
from mosaic_ir.formats.labels.masks import read_class_ids, read_grey
from mosaic_ir.formats.pixels import ThermalOptions, WrongBandError, to_rgb
from mosaic_ir.geometry import SizeHW
from mosaic_ir.pair import Pair
from mosaic_ir.thermal import Thermal

PARTS = ("rgb", "thermal", "boxes", "mask", "saliency")
COLOUR_BAR = "colour_bar.png"
SALIENT_ABOVE = 128  # published masks are not binary


@dataclass(frozen=True)
class FrameFiles:
    name: str
    rgb: Path | None = None
    thermal: Path | None = None  # the same file as `rgb` where the bands come together
    boxes: Sequence[Box] | None = None
    mask: Path | None = None
    saliency: Path | None = None
    night: bool | None = None
    ids: CocoIds | None = None

    @property
    def files(self) -> tuple[Path, ...]:
        return tuple(dict.fromkeys(filter(None, (self.thermal, self.rgb))))


@dataclass(frozen=True)
class FrameReader:
    box_classes: tuple[str, ...]
    mask_classes: tuple[str, ...]
    palette: str | None = None

    def sample(self, frame: FrameFiles) -> Sample:
        parts = frozenset(part for part in PARTS if getattr(frame, part) is not None)
        boxes = None
        if frame.boxes is not None and not any(box.relative for box in frame.boxes):
            boxes = self._boxes(frame.boxes, (1, 1))
        return Sample(frame.name, parts, partial(self.load, frame), frame.night, frame.files, boxes, frame.ids)

    def load(self, frame: FrameFiles) -> Example:
        pair = self._pair(frame)
        boxes = None if frame.boxes is None else self._boxes(frame.boxes, pair.size_hw)
        mask = read_class_ids(frame.mask, len(self.mask_classes), pair.size_hw) if frame.mask else None
        saliency = _salient(frame.saliency, pair.size_hw) if frame.saliency else None
        return Example(pair, boxes, mask, saliency)

    def _pair(self, frame: FrameFiles) -> Pair:
        if frame.rgb and frame.rgb == frame.thermal:
            pixels = read_image(frame.rgb)
            if pixels.shape[2:] != (4,):
                raise MosaicError(f"{frame.rgb} lacks the fourth channel, its thermal band. Restore the original file.")
            return Pair(to_rgb(pixels, frame.rgb), pixels[..., 3], name=frame.name)
        rgb = read_rgb(frame.rgb) if frame.rgb else None
        thermal = self._thermal(frame.thermal) if frame.thermal else None
        if rgb is not None and thermal is not None and rgb.shape[:2] != thermal.values.shape:
            raise MosaicError(
                f"{frame.rgb} and {frame.thermal} differ in size, so one set of labels cannot fit both. "
                "Run `mosaic align` and label the pairs that it writes."
            )
        return Pair(rgb, thermal, name=frame.name)

    def _thermal(self, path: Path) -> Thermal:
        try:
            return read_thermal(path)
        except WrongBandError as error:
            if self.palette:
                return read_thermal(path, ThermalOptions(palette=self.palette))
            raise MosaicError(
                f"{path} is in colour, but in no known palette. If the bands' folders are not swapped, "
                f"put a picture of the colour bar in the data set's folder, as {COLOUR_BAR}."
            ) from error

    def _boxes(self, boxes: Sequence[Box], size_hw: SizeHW) -> Boxes:
        ignored = np.array([box.ignored for box in boxes], bool)
        return Boxes(pixel_corners(boxes, size_hw), class_numbers(boxes, self.box_classes), ignored)


def pixel_corners(boxes: Sequence[Box], size_hw: SizeHW) -> np.ndarray:
    scale = np.tile(size_hw[::-1], 2)
    return np.array([box.xyxy * scale if box.relative else box.xyxy for box in boxes], np.float32).reshape(-1, 4)


def class_numbers(boxes: Sequence[Box], classes: Sequence[str]) -> np.ndarray:
    numbers = {plain(name): number for number, name in enumerate(classes)}
    return np.array([numbers[plain(box.name)] for box in boxes], np.int64)


def _salient(path: Path, size_hw: SizeHW) -> np.ndarray:
    grey = read_grey(path, size_hw)
    return grey > (0 if grey.max() == 1 else SALIENT_ABOVE)  # a mask of 0 and 1 is not an empty one
