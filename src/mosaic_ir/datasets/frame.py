"""The files of one labelled frame, and reading them into an example."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from mosaic_ir.datasets.box_files import Box
from mosaic_ir.datasets.label_images import read_class_ids, read_grey
from mosaic_ir.datasets.sample import Boxes, CocoIds, Example, Sample
from mosaic_ir.errors import MosaicError
from mosaic_ir.files.bands import read_rgb, read_thermal
from mosaic_ir.geometry import SizeHW
from mosaic_ir.pair import Pair

PARTS = ("rgb", "thermal", "boxes", "mask", "saliency")
SALIENT_ABOVE = 128  # published masks are not binary


@dataclass(frozen=True)
class Frame:
    name: str
    rgb: Path | None = None
    thermal: Path | None = None  # the same file as `rgb` where the bands come together
    boxes: Sequence[Box] | None = None
    mask: Path | None = None
    saliency: Path | None = None
    night: bool | None = None
    ids: CocoIds | None = None

    def sample(self, box_classes: tuple[str, ...], mask_classes: tuple[str, ...]) -> Sample:
        parts = frozenset(part for part in PARTS if getattr(self, part) is not None)
        files = tuple(dict.fromkeys(filter(None, (self.thermal, self.rgb))))
        boxes = None
        if self.boxes is not None and not any(box.relative for box in self.boxes):
            boxes = _labels(self.boxes, box_classes)
        load = partial(self.load, box_classes, mask_classes)
        return Sample(self.name, parts, load, self.night, files, boxes, self.ids)

    def load(self, box_classes: tuple[str, ...], mask_classes: tuple[str, ...]) -> Example:
        pair = self._pair()
        boxes = None if self.boxes is None else _labels(self.boxes, box_classes, pair.size_hw)
        mask = read_class_ids(self.mask, len(mask_classes), pair.size_hw) if self.mask else None
        saliency = _salient(self.saliency, pair.size_hw) if self.saliency else None
        return Example(pair, boxes, mask, saliency)

    def _pair(self) -> Pair:
        rgb = read_rgb(self.rgb) if self.rgb else None
        thermal = read_thermal(self.thermal) if self.thermal else None
        if rgb is not None and thermal is not None and rgb.shape[:2] != thermal.values.shape:
            raise MosaicError(
                f"{self.rgb} and {self.thermal} differ in size, so one set of labels cannot fit both. "
                "Run `mosaic align` and label the pairs that it writes."
            )
        return Pair(rgb, thermal, name=self.name)


def pixel_corners(boxes: Sequence[Box], size_hw: SizeHW = (1, 1)) -> np.ndarray:
    scale = np.tile(size_hw[::-1], 2)
    return np.array([box.xyxy * scale if box.relative else box.xyxy for box in boxes], np.float32).reshape(-1, 4)


def _labels(boxes: Sequence[Box], classes: tuple[str, ...], size_hw: SizeHW = (1, 1)) -> Boxes:
    labels = np.array([classes.index(box.name) for box in boxes], np.int64)
    return Boxes(pixel_corners(boxes, size_hw), labels, np.array([box.ignored for box in boxes], bool))


def _salient(path: Path, size_hw: SizeHW) -> np.ndarray:
    grey = read_grey(path, size_hw)
    return grey > (0 if grey.max() == 1 else SALIENT_ABOVE)  # a mask of 0 and 1 is not an empty one
