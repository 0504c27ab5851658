"""The frames that a perception run learns from: one or more data sets, under one list of classes."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
from numpy.random import Generator

from mosaic_ir.classes import IGNORE, match_classes
from mosaic_ir.datasets.layouts import open_dataset
from mosaic_ir.datasets.sample import Dataset, Example, Sample
from mosaic_ir.datasets.splits import training_samples, validation_split
from mosaic_ir.errors import MosaicError
from mosaic_ir.perception.config import Config

SURVEYED = 400  # frames per data set that are read ahead, for the shares of the classes
MOST_REPEATS = 5


class LabelledFrames:
    def __init__(
        self, folders: Sequence[Path], tasks: Sequence[str] | None, balance: float, hold_out: float, kept: Config
    ) -> None:
        """The classes of `kept` come first, so that their ids stay."""
        self.datasets = [open_dataset(folder) for folder in folders]
        self.validation: list[list[Sample]] = []
        self.training = [self._split(dataset, hold_out) for dataset in self.datasets]
        found = {part for samples in self.training for sample in samples for part in sample.parts} - {"rgb", "thermal"}
        self.tasks = set(tasks or found)
        self.training = [[sample for sample in samples if sample.parts & self.tasks] for samples in self.training]
        for folder, samples in zip(folders, self.training, strict=True):
            if not samples or self.tasks - found:
                wanted = " or ".join(sorted(self.tasks - found or self.tasks)) or "any"
                raise MosaicError(
                    f"{folder} has no training frame with {wanted} labels. `mosaic inspect` shows what it holds."
                )
        boxed = [dataset.box_classes * ("boxes" in self.tasks) for dataset in self.datasets]
        masked = [dataset.mask_classes * ("mask" in self.tasks) for dataset in self.datasets]
        self.box_classes, self.box_listed = _joined(kept.box_classes, boxed)
        self.mask_classes, self.mask_listed = _joined(kept.mask_classes, masked)
        places = [match_classes(self.mask_classes, names) for names in boxed]
        self.mask_boxed = np.array([[place is not None for place in row] for row in places], bool)
        self._survey(balance)

    def __len__(self) -> int:
        return sum(map(len, self.training))

    def draw(self, source: int, rng: Generator) -> Example:
        samples = self.training[source]
        return self.load(source, samples[rng.choice(len(samples), p=self._chances[source])])

    def focus(self, example: Example, rng: Generator, mask_classes: Sequence[int] | None = None) -> np.ndarray | None:
        """A point (x, y) on one of the frame's objects, or on one of `mask_classes`. Rare classes are likelier."""
        points, rarities = [], []
        if example.boxes is not None and mask_classes is None:
            for label in np.unique(example.boxes.labels):
                points.append(rng.choice(example.boxes.xyxy[example.boxes.labels == label]).reshape(2, 2).mean(0))
                rarities.append(self._rarity[label])
        if example.mask is not None:
            coarse = example.mask[::4, ::4]
            for label in np.intersect1d(
                np.flatnonzero(np.bincount(coarse.ravel())),
                range(1, len(self.mask_classes)) if mask_classes is None else mask_classes,
            ):
                points.append(4 * rng.choice(np.argwhere(coarse == label))[::-1])
                rarities.append(self._rarity[len(self.box_classes) + int(label)])
        return rng.choice(points, p=np.sqrt(rarities) / np.sqrt(rarities).sum()) if points else None

    def masked(self, source: int, most: int) -> Iterator[Example]:
        """The frames that have masks, or an even part of them."""
        samples = [sample for sample in self.training[source] if "mask" in sample.parts]
        return (self.load(source, sample) for sample in samples[:: len(samples) // most + 1])

    def _split(self, dataset: Dataset, hold_out: float) -> list[Sample]:
        samples = training_samples(dataset)
        if name := validation_split(dataset):
            self.validation.append(dataset.splits[name])
        else:  # in runs of ten, because neighbouring frames look alike
            held = np.diff(np.floor(np.arange(len(samples) // 10 + 2) * hold_out + 0.5)).repeat(10) > 0
            self.validation.append([sample for sample, out in zip(samples, held, strict=False) if out])
            samples = [sample for sample, out in zip(samples, held, strict=False) if not out]
        return samples

    def _box_table(self, source: int) -> np.ndarray:
        return np.array(match_classes(self.datasets[source].box_classes, self.box_classes), np.int64)

    def load(self, source: int, sample: Sample) -> Example:
        """With its labels numbered as the run's classes."""
        dataset, example = self.datasets[source], sample.load()
        boxes = mask = None
        if "boxes" in self.tasks and example.boxes is not None:
            boxes = replace(example.boxes, labels=self._box_table(source)[example.boxes.labels])
        if "mask" in self.tasks and example.mask is not None:
            table = np.full(256, IGNORE, np.uint8)
            table[: len(dataset.mask_classes)] = np.array(match_classes(dataset.mask_classes, self.mask_classes))
            mask = cv2.LUT(example.mask, table)
        return Example(example.pair, boxes, mask, example.saliency if "saliency" in self.tasks else None)

    def _survey(self, balance: float) -> None:
        """Count each class's pixels, and the frames that show it."""
        boxed, masked = len(self.box_classes), len(self.mask_classes)
        self.pixel_counts = np.zeros(masked)
        shown = [np.zeros((len(samples), boxed + masked), bool) for samples in self.training]
        for source, samples in enumerate(self.training):
            for index, sample in enumerate(samples):
                if "boxes" in self.tasks and sample.boxes is not None:
                    shown[source][index, self._box_table(source)[sample.boxes.labels]] = True
                if index % (len(samples) // SURVEYED + 1) or not (balance or (masked and "mask" in sample.parts)):
                    continue
                example = self.load(source, sample)
                if example.boxes is not None:
                    shown[source][index, example.boxes.labels] = True
                if example.mask is not None:
                    counts = np.bincount(example.mask[::2, ::2].ravel(), minlength=256)[:masked]
                    self.pixel_counts += counts
                    shown[source][index, boxed:] = counts > 0
        frames = np.concatenate(shown).sum(0).clip(1)
        self._rarity = np.concatenate([part.max(initial=1) / part for part in np.split(frames, [boxed])])
        repeats = [((rows * self._rarity).max(1, initial=1) ** balance).clip(max=MOST_REPEATS) for rows in shown]
        self._chances = [each / each.sum() for each in repeats]


def _joined(first: Sequence[str], lists: Sequence[Sequence[str]]) -> tuple[tuple[str, ...], np.ndarray]:
    """One list of classes, and which of them (lists, classes) each list has."""
    joined = list(first)
    for names in lists:
        joined += [name for name, place in zip(names, match_classes(names, joined), strict=True) if place is None]
    listed = np.zeros((len(lists), len(joined)), bool)
    for row, names in zip(listed, lists, strict=True):
        row[[place for place in match_classes(names, joined) if place is not None]] = True
    return tuple(joined), listed
