"""From the frames of a run to its crops."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from numpy.random import Generator

from mosaic_ir.classes import IGNORE, match_classes
from mosaic_ir.datasets.sample import Example
from mosaic_ir.geometry import SizeHW
from mosaic_ir.inference.tiling import fitted
from mosaic_ir.perception.config import Config
from mosaic_ir.perception.heads.joining import LARGE
from mosaic_ir.training.augment.close_ups import close_up
from mosaic_ir.training.augment.clutter import cluttered
from mosaic_ir.training.augment.crops import Crop, Recording, cut, joined, pasted
from mosaic_ir.training.augment.crowds import CutOuts, crowded, cut_outs
from mosaic_ir.training.augment.inventions import INERT, LIVING
from mosaic_ir.training.augment.settings import Augment
from mosaic_ir.training.labelled_frames import LabelledFrames

DONORS = 2500  # frames per source that things are cut from


class CropSampler:
    def __init__(self, frames: LabelledFrames, config: Config, augments: Sequence[Augment], shares: Sequence[float]):
        self.frames, self.config, self.augments = frames, config, augments
        self._bounds = np.cumsum(shares) / sum(shares)
        self._box_labels = match_classes(frames.mask_classes, frames.box_classes)
        self._unboxed = [label for label, place in enumerate(self._box_labels) if label and place is None]
        self._kinds = np.zeros(256, np.uint8)
        self._kinds[[label for label, place in enumerate(self._box_labels) if place is not None]] = INERT
        living = match_classes(["person", "animal"], frames.mask_classes)
        self._kinds[[label for label in living if label is not None]] = LIVING
        self._stock = self._cut_stock()

    def sources(self, count: int, rng: Generator) -> np.ndarray:
        """The sources take turns, so that every batch has nearly the same mix."""
        return np.searchsorted(self._bounds, (np.arange(count) + rng.random()) / count)

    def crop(self, source: int, crop_hw: SizeHW, rng: Generator) -> Crop:
        augment = self.augments[source]
        recording = Recording.draw(augment, rng)
        if rng.random() < augment.mosaic:
            top, left = (round(side * rng.uniform(0.35, 0.65)) for side in crop_hw)
            panes = [
                [self._cut(source, (height, width), recording, rng, zoom=0.5) for width in (left, crop_hw[1] - left)]
                for height in (top, crop_hw[0] - top)
            ]
            crop = joined([joined(row, axis=1) for row in panes], axis=0)
        else:
            crop = self._cut(source, crop_hw, recording, rng)
        if self._unboxed and (crop.mask != IGNORE).any() and rng.random() < augment.paste:
            whole = Recording(shift=recording.shift)
            crop = pasted(crop, self._cut(source, crop_hw, whole, rng, self._unboxed), self._unboxed)
        if rng.random() < augment.clutter:
            crop = cluttered(crop, rng)
        return crowded(crop, self._stock, rng) if rng.random() < augment.crowd and self._stock else crop

    def _cut(
        self,
        source: int,
        crop_hw: SizeHW,
        recording: Recording,
        rng: Generator,
        mask_classes: list[int] | None = None,
        zoom: float = 1,
    ) -> Crop:
        augment, example = self.augments[source], self.frames.draw(source, rng)
        if augment.close_up and not mask_classes and rng.random() < augment.close_up:
            example, zoom = close_up(example, rng), zoom * rng.uniform(0.45, 0.8)
        if augment.halve_large and self.config.half_view and rng.random() < self._large_share(example):
            zoom /= 2
        focused = mask_classes or rng.random() < augment.focus
        focus = self.frames.focus(example, rng, mask_classes) if focused else None
        frame_hw = fitted(example.pair.size_hw, round(zoom * self.config.size), self.config.square)
        return cut(example, frame_hw, crop_hw, focus, augment, recording, rng, self._kinds)

    def _large_share(self, example: Example) -> float:
        if example.boxes is None or not len(boxes := example.boxes.xyxy):
            return 0
        sides = (boxes[:, 2:] - boxes[:, :2]).max(1) * self.config.size / max(example.pair.size_hw)
        return float((sides > np.mean(LARGE)).mean())

    def _cut_stock(self) -> list[CutOuts]:
        stock = [
            CutOuts(label, mask_label, self._kinds[mask_label] == LIVING, [])
            for mask_label, label in enumerate(self._box_labels)
            if label is not None
        ]
        rng, plain = np.random.default_rng(0), Augment(flip=0)
        for source in (index for index, augment in enumerate(self.augments) if augment.crowd):
            for example in self.frames.masked(source, DONORS):
                if example.boxes is not None and len(example.boxes.labels):
                    size_hw, recording = example.pair.size_hw, Recording(invent=example.pair.thermal is None)
                    frame = cut(example, size_hw, size_hw, None, plain, recording, rng, self._kinds)
                    for each in stock:
                        each.things.extend(cut_outs(frame, each.label, each.mask_label))
        return [each for each in stock if each.things]
