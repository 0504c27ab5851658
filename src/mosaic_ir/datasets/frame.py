"""The files of one labelled frame, and reading them into an example."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from mosaic_ir.classes import IGNORE, plain
from mosaic_ir.datasets.pair_reader import PairReader
from mosaic_ir.datasets.sample import Boxes, Example, Sample
from mosaic_ir.datasets.to_grid import Canvas, canvas_of, on_grid
from mosaic_ir.formats.labels.box import Box, CocoIds
from mosaic_ir.formats.labels.class_lists import Colour
from mosaic_ir.formats.labels.data_yaml import Band
from mosaic_ir.formats.labels.masks import read_class_ids, read_grey
from mosaic_ir.formats.labels.polygons import fill
from mosaic_ir.geometry import SizeHW, box_areas
from mosaic_ir.sources.pairing import Match

PARTS = ("rgb", "thermal", "boxes", "mask", "saliency")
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
    size_hw: SizeHW | None = None  # of the picture that the boxes were drawn on, as their file states it
    drawn_on: Band | None = None  # as the names of the files tell it

    @property
    def files(self) -> tuple[Path, ...]:
        return tuple(dict.fromkeys(filter(None, (self.thermal, self.rgb))))

    @property
    def match(self) -> Match:
        return Match(self.name, self.rgb, self.thermal)


@dataclass(frozen=True)
class FrameReader:
    pairs: PairReader
    box_classes: tuple[str, ...]
    mask_classes: tuple[str, ...]
    mask_colours: tuple[Colour, ...] = ()
    outlined: bool = False  # the masks are drawn from the boxes' outlines
    drawn_on: Band = "thermal"  # where the bands differ in size, and no stated size tells

    def sample(self, frame: FrameFiles) -> Sample:
        parts = frozenset(part for part in PARTS if getattr(frame, part) is not None)
        boxes = None
        if frame.boxes is not None:
            parts |= {"mask"} if self.outlined else set()
            if not any(box.relative for box in frame.boxes):
                boxes = self._boxes(frame.boxes, (1, 1))
        load = partial(self.load, frame)
        return Sample(frame.name, parts, load, frame.night, frame.files, boxes, frame.ids, frame)

    def load(self, frame: FrameFiles) -> Example:
        pair = self.pairs.read(frame.match)
        boxes, mask, saliency, note = None, None, None, ""
        if frame.boxes is not None:
            canvas = canvas_of(pair, frame.boxes, frame.size_hw, self.drawn_on)
            drawn = self._boxes(frame.boxes, canvas.size_hw)
            boxes, note = canvas.boxes(drawn), canvas.note
            if self.outlined:
                mask = canvas.pixels(_outlines(frame.boxes, drawn, canvas), IGNORE)
        if frame.mask:
            ids = read_class_ids(frame.mask, len(self.mask_classes), colours=self.mask_colours)
            mask = on_grid(ids, frame.mask, pair, IGNORE)
        if frame.saliency:
            grey = on_grid(read_grey(frame.saliency), frame.saliency, pair, 0)
            saliency = grey > (0 if grey.max() == 1 else SALIENT_ABOVE)  # a mask of 0 and 1 is not an empty one
        if pair.rig and not note:
            note = "the bands differ in size, and were aligned"
        return Example(pair.aligned(), boxes, mask, saliency, note, pair)

    def _boxes(self, boxes: Sequence[Box], size_hw: SizeHW) -> Boxes:
        ignored = np.array([box.ignored for box in boxes], bool)
        return Boxes(pixel_corners(boxes, size_hw), class_numbers(boxes, self.box_classes), ignored)


def pixel_corners(boxes: Sequence[Box], size_hw: SizeHW) -> np.ndarray:
    scale = np.tile(size_hw[::-1], 2)
    return np.array([box.xyxy * scale if box.relative else box.xyxy for box in boxes], np.float32).reshape(-1, 4)


def class_numbers(boxes: Sequence[Box], classes: Sequence[str]) -> np.ndarray:
    numbers = {plain(name): number for number, name in enumerate(classes)}
    return np.array([numbers[plain(box.name)] for box in boxes], np.int64)


def _outlines(boxes: Sequence[Box], drawn: Boxes, canvas: Canvas) -> np.ndarray:
    """Class ids from 1, the smaller object in front. Inside a box that has no outline, the class is unknown."""
    mask = np.zeros(canvas.size_hw, np.uint8)
    for box, (left, top, right, bottom) in zip(boxes, drawn.xyxy.round().clip(0).astype(int), strict=True):
        if not box.outline:
            mask[top:bottom, left:right] = IGNORE
    for index in np.argsort(-box_areas(drawn.xyxy)):
        if (box := boxes[index]).outline:
            scale_xy = canvas.size_hw[::-1] if box.relative else 1
            mask[fill(box.outline, canvas.size_hw, scale_xy)] = drawn.labels[index] + 1
    return mask
