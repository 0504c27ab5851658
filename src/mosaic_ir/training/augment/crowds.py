"""People as a raised camera sees them: anywhere in the frame, one above another, and before warm walls.

From a vehicle, everyone stands on the horizon, and a model takes two people above each other for one.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

import cv2
import numpy as np
from numpy.random import Generator

from mosaic_ir.datasets.sample import IGNORE, Example
from mosaic_ir.geometry import box_areas, box_intersections
from mosaic_ir.models.scaling import scaled_bands
from mosaic_ir.perception.heads.boxes import IGNORED
from mosaic_ir.training.augment.crops import Crop

LEAST_HEIGHT = 48  # pixels, of someone worth cutting out
HEIGHTS = (40, 150)  # of those pasted in
MOST_HIDDEN = 0.75  # of a box that still counts


def cut_outs(example: Example, label: int, mask_label: int) -> Iterator[np.ndarray]:
    """Each person who stands alone and whole in the frame: (H, W, 5), the scaled bands and then the outline."""
    pair = example.pair
    if example.boxes is None or example.mask is None or pair.thermal is None:
        return
    boxes = example.boxes.xyxy.round().astype(int)
    people = boxes[example.boxes.labels == label]
    alone = box_intersections(people, boxes).sum(1) < 1.1 * box_areas(people)
    whole = (people[:, :2] > 0).all(1) & (people[:, 2:] < pair.size_hw[::-1]).all(1)
    if len(people := people[alone & whole & (people[:, 3] - people[:, 1] >= LEAST_HEIGHT)]):
        layers = np.dstack([scaled_bands(pair.rgb, pair.thermal.values, pair.size_hw), example.mask == mask_label])
        for left, top, right, bottom in people:
            person = layers[top:bottom, left:right]
            if person[..., 4].mean() > 0.3 and person[..., 4].any(1).mean() > 0.85:
                yield person.copy()


def crowded(crop: Crop, people: Sequence[np.ndarray], label: int, mask_label: int, rng: Generator) -> Crop:
    bands, mask, boxes, labels = crop.bands.copy(), crop.mask.copy(), crop.boxes, crop.labels
    shown = np.repeat([bands[..., :3].any(), bands[..., 3].any()], [3, 1])  # a missing band stays missing
    crop_wh = np.array(mask.shape[::-1])
    if shown[3] and rng.random() < 0.4:
        bands[..., 3] += _wall(crop_wh, rng) * (2.2 - bands[..., 3]).clip(0)
    typical = np.exp(rng.uniform(*np.log(HEIGHTS)))
    centre = rng.random(2) * crop_wh
    for _ in range(rng.integers(2, 8)):
        person = people[int(rng.integers(len(people)))][:, :: int(rng.choice([-1, 1]))]
        size_wh = (
            typical * rng.uniform(0.85, 1.15) * np.array([rng.uniform(0.9, 1.35) * person.shape[1] / len(person), 1])
        )
        step = rng.uniform(-1, 1, 2) * size_wh * (1.2, 1.0)
        centre = centre + step if rng.random() < 0.6 else rng.random(2) * crop_wh
        corner = (centre - size_wh / 2).round()
        box = np.concatenate([corner, corner + size_wh.round()]).clip(0, np.tile(crop_wh, 2)).astype(np.float32)
        if box_areas(box) < 0.6 * size_wh.prod():
            continue
        left, top, right, bottom = box.astype(int)
        x, y = (box[:2] - corner).astype(int)
        person = cv2.resize(person, size_wh.round().astype(int).tolist())[y : y + bottom - top, x : x + right - left]
        window = slice(top, bottom), slice(left, right)
        _lay(person, bands[window], shown, rng)
        mask[window][(person[..., 4] > 0.5) & (mask[window] != IGNORE)] = mask_label
        hidden = box_intersections(boxes, box[None])[:, 0] > MOST_HIDDEN * box_areas(boxes)
        boxes, labels = np.vstack([boxes, box]), np.append(np.where(hidden, IGNORED, labels), label)
    return replace(crop, bands=bands, mask=mask, boxes=boxes, labels=labels)


def _lay(person: np.ndarray, ground: np.ndarray, shown: np.ndarray, rng: Generator) -> None:
    """Paint the person onto `ground`, in its light, and at least a little warmer than it."""
    bands, share = person[..., :4].copy(), cv2.GaussianBlur(person[..., 4], (0, 0), 0.8)[..., None]
    own = (bands * share).sum((0, 1)) / max(share.sum(), 1)
    level = own + 0.6 * (ground.mean((0, 1)) - own)
    level[3] = max(own[3] * rng.uniform(0.6, 1.1), ground[..., 3].mean() + rng.uniform(0.3, 1))
    ground += share * shown * (level + (bands - own) * rng.uniform(0.35, 1) - ground)


def _wall(crop_wh: np.ndarray, rng: Generator) -> np.ndarray:
    corners = (rng.random(2) + rng.uniform(0.1, 0.4, (4, 2)) * [[-1, -1], [1, -1], [1, 1], [-1, 1]]) * crop_wh
    wall = cv2.fillPoly(np.zeros(crop_wh[::-1], np.float32), [corners.astype(np.int32)], rng.uniform(0.3, 0.8))
    return cv2.GaussianBlur(wall, (0, 0), rng.uniform(0.8, 3))
