"""Objects cut from frames with masks, pasted in as groups: crowds seen from above, and rows of distant cars.

From a vehicle, everyone stands on the horizon, and a model takes two people above each other for one.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np
from numpy.random import Generator

from mosaic_ir.classes import IGNORE
from mosaic_ir.geometry import box_areas, box_intersections
from mosaic_ir.perception.heads.boxes import IGNORED
from mosaic_ir.training.augment.crops import Crop

LEAST_SIDE, MOST_SIDE = 48, 128  # pixels: of a thing worth cutting out, and as it is kept
SIDES = (16, 150)  # of those pasted in
MOST_HIDDEN = 0.75  # of a box that still counts


@dataclass(frozen=True)
class CutOuts:
    """Of one class. Each is (H, W, 5): the scaled bands, and then the outline."""

    label: int
    mask_label: int
    living: bool
    things: list[np.ndarray]


def cut_outs(frame: Crop, label: int, mask_label: int) -> Iterator[np.ndarray]:
    """Each thing of a class that stands alone and whole in the frame."""
    boxes = frame.boxes.round().astype(int)
    own = boxes[frame.labels == label]
    alone = box_intersections(own, boxes).sum(1) < 1.1 * box_areas(own)
    whole = (own[:, :2] > 3).all(1) & (own[:, 2:] + 3 < frame.mask.shape[::-1]).all(1)
    for left, top, right, bottom in own[alone & whole & ((own[:, 2:] - own[:, :2]).max(1) >= LEAST_SIDE)]:
        outline = frame.mask[top:bottom, left:right] == mask_label
        if outline.mean() > 0.3 and min(outline.any(0).mean(), outline.any(1).mean()) > 0.85:
            thing = np.dstack([frame.bands[top:bottom, left:right], outline])
            yield _resized(thing, np.array(outline.shape[::-1]) * min(MOST_SIDE / max(outline.shape), 1)).astype("f2")


def crowded(crop: Crop, stock: Sequence[CutOuts], rng: Generator) -> Crop:
    chances = np.sqrt([len(each.things) for each in stock])
    kind = stock[rng.choice(len(stock), p=chances / chances.sum())]
    bands, mask, boxes, labels = crop.bands.copy(), crop.mask.copy(), crop.boxes, crop.labels
    shown = np.repeat([bands[..., :3].any(), bands[..., 3].any()], [3, 1])  # a missing band stays missing
    crop_wh = np.array(mask.shape[::-1])
    side, centre = np.exp(rng.uniform(*np.log(SIDES))), rng.random(2) * crop_wh
    heading, contrast, warmer = rng.choice([-1, 1]), rng.uniform(0.4, 1), rng.uniform(0.3, 1)
    # The living are equally warm, so that no step in level shows where one ends and the next begins.
    heat = _level(kind.things[int(rng.integers(len(kind.things)))])[3] * rng.uniform(0.6, 1.1)
    for _ in range(rng.integers(2, 8)):
        thing = kind.things[int(rng.integers(len(kind.things)))][:, :: int(rng.choice([-1, 1]))].astype(np.float32)
        side *= rng.uniform(0.88, 1.12) if kind.living else rng.uniform(1, 1.25)  # the nearer hides the farther
        size_wh = side * np.array(thing.shape[1::-1]) / max(thing.shape[:2]) * (rng.uniform(0.9, 1.25), 1)
        step = rng.uniform(-1, 1, 2) * (1.2, 1) if kind.living else (heading * rng.uniform(0.3, 1.1), 0.1)
        if kind.living and rng.random() < 0.4:  # arm in arm, which is the hardest to tell from one
            step = heading * rng.uniform(0.35, 0.8), rng.uniform(-0.12, 0.12)
        centre = centre + step * size_wh if rng.random() < 0.7 else rng.random(2) * crop_wh
        thing, corner = _resized(thing, size_wh), (centre - size_wh / 2).round().astype(int)
        box = np.concatenate([corner, corner + thing.shape[1::-1]]).clip(0, np.tile(crop_wh, 2)).astype(np.float32)
        if box_areas(box) < 0.6 * size_wh.prod():
            continue
        if shown[0] and thing[..., :3].any():
            part, ground = _overlapping(thing, bands, corner + crop.shift.round().astype(int))
            _lay(part, ground, np.s_[:3], rng.uniform(0.4, 1))
        if shown[3]:
            part, ground = _overlapping(thing, bands, corner)
            behind = _overlapping(thing, crop.bands, corner)[1][..., 3].mean()
            _lay(part, ground, np.s_[3:4], contrast, max(heat, behind + warmer) if kind.living else None)
        elif not thing[..., :3].any():
            continue
        part, classes = _overlapping(thing, mask, corner)
        classes[(part[..., 4] > 0.5) & (classes != IGNORE)] = kind.mask_label
        hidden = box_intersections(boxes, box[None])[:, 0] > MOST_HIDDEN * box_areas(boxes)
        boxes, labels = np.vstack([boxes, box]), np.append(np.where(hidden, IGNORED, labels), kind.label)
    return replace(crop, bands=bands, mask=mask, boxes=boxes, labels=labels)


def _resized(thing: np.ndarray, size_wh: np.ndarray) -> np.ndarray:
    size = size_wh.round().clip(2).astype(int).tolist()
    return np.dstack([cv2.resize(part, size, interpolation=cv2.INTER_AREA) for part in (thing[..., :4], thing[..., 4])])


def _overlapping(thing: np.ndarray, canvas: np.ndarray, corner_xy: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Views of the two, where the thing at that corner lies on the canvas."""
    (x, y), (left, top) = corner_xy.clip(0), (-corner_xy).clip(0)
    thing = thing[top:, left:][: max(len(canvas) - y, 0), : max(canvas.shape[1] - x, 0)]
    return thing, canvas[y : y + len(thing), x : x + thing.shape[1]]


def _level(thing: np.ndarray) -> np.ndarray:
    """Its mean in each band."""
    return np.average(thing[..., :4], (0, 1), thing[..., 4].astype(np.float32) + 1e-6)


def _lay(thing: np.ndarray, ground: np.ndarray, band: slice, contrast: float, level: float | None = None) -> None:
    """Paint one band onto `ground`: at that level, or else in the ground's light."""
    if not thing.size:
        return
    share, own, ground = cv2.GaussianBlur(thing[..., 4], (0, 0), 0.6)[..., None], _level(thing)[band], ground[..., band]
    middle = own + 0.6 * (ground.mean((0, 1)) - own) if level is None else level
    ground += share * (middle + (thing[..., band] - own) * contrast - ground)
