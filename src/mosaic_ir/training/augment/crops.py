"""Cutting a crop, with its labels, out of a frame."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

import cv2
import numpy as np
from numpy.random import Generator

from mosaic_ir.classes import IGNORE
from mosaic_ir.datasets.sample import Example
from mosaic_ir.geometry import SizeHW, box_areas, project, resizing, translation
from mosaic_ir.models.scaling import resized, scale_thermal, scale_visible
from mosaic_ir.perception.heads.boxes import IGNORED
from mosaic_ir.training.augment import cameras, inventions
from mosaic_ir.training.augment.settings import Augment

LEAST_SHOWN = 0.35  # a box of which the crop shows less is neither object nor background
LEAST_SIDE = 5  # pixels: so is a box that is smaller both ways
NO_KINDS = np.zeros(256, np.uint8)


@dataclass(frozen=True, eq=False)
class Crop:
    bands: np.ndarray  # (H, W, 4), scaled
    valid: np.ndarray  # (H, W): False beyond the frame
    boxes: np.ndarray  # (N, 4)
    labels: np.ndarray  # (N,): a class or IGNORED
    mask: np.ndarray  # (H, W), IGNORE where unknown
    saliency: np.ndarray  # the same
    has_boxes: bool
    shift: np.ndarray  # (x, y): how much further on the visible band shows a place; 0 where no one could tell


@dataclass(frozen=True, eq=False)
class Recording:
    """What all parts of a crop have in common."""

    shift: np.ndarray = field(default_factory=lambda: np.zeros(2))
    drop: Literal["rgb", "thermal"] | None = None
    invent: bool = False
    blind: bool = False  # an invented visible band shows nothing
    smoke: bool = False

    @classmethod
    def draw(cls, augment: Augment, rng: Generator) -> Recording:
        drop, invent, blind, smoke, reach = rng.random(5)
        return cls(
            rng.uniform(-1, 1, 2) * augment.offset * reach,
            "rgb" if drop < augment.drop_rgb else "thermal" if drop < augment.drop_rgb + augment.drop_thermal else None,
            invent < augment.invent,
            blind < 0.5,
            smoke < augment.smoke,
        )


def cut(
    example: Example,
    frame_hw: SizeHW,
    crop_hw: SizeHW,
    focus_xy: np.ndarray | None,
    augment: Augment,
    recording: Recording,
    rng: Generator,
    kinds: np.ndarray = NO_KINDS,
) -> Crop:
    """`frame_hw` is the size at which the model would see the whole frame. `kinds` says what each mask class is."""
    size_hw = example.pair.size_hw
    crop_from_frame = _placement(size_hw, frame_hw, crop_hw, focus_xy, augment, rng)

    def warp(image: np.ndarray, dst_from_src: np.ndarray, outside: int = 0) -> np.ndarray:
        flags = cv2.INTER_NEAREST if image.dtype == np.uint8 else cv2.INTER_LINEAR
        return cv2.warpAffine(image, dst_from_src[:2], crop_hw[::-1], flags=flags, borderValue=outside)

    def band(image: np.ndarray, shift_xy: np.ndarray) -> np.ndarray:
        return warp(image, translation(*shift_xy) @ crop_from_frame @ resizing(image.shape[:2], size_hw))

    def label(image: np.ndarray | None) -> np.ndarray:
        return (
            np.full(crop_hw, IGNORE, np.uint8)
            if image is None
            else warp(image.astype(np.uint8), crop_from_frame, IGNORE)
        )

    # A frame that is to shrink much is averaged down first, since warping would alias.
    zoom = min(1.0, 1.25 * np.abs(np.diag(crop_from_frame)[:2]).max())
    rgb, thermal = _recorded(
        example, (max(round(size_hw[0] * zoom), 1), max(round(size_hw[1] * zoom), 1)), augment, recording, kinds, rng
    )
    bands = np.zeros((*crop_hw, 4), np.float32)
    seen_twice = rgb is not None and thermal is not None and not (example.pair.rgb is None and recording.blind)
    shift = recording.shift * seen_twice
    if rgb is not None:  # the labels stay with the thermal band
        bands[..., :3] = band(rgb, shift)
    if thermal is not None:
        bands[..., 3] = band(thermal, np.zeros(2))
    valid = warp(np.ones(size_hw, np.uint8), crop_from_frame) > 0
    boxes, labels = _boxes(example, crop_from_frame, crop_hw)
    return Crop(
        bands, valid, boxes, labels, label(example.mask), label(example.saliency), example.boxes is not None, shift
    )


def pasted(crop: Crop, donor: Crop, classes: list[int]) -> Crop:
    """The crop with the donor's regions of `classes`, behind its own boxed objects."""
    region = np.isin(donor.mask, classes) & crop.valid
    for left, top, right, bottom in crop.boxes.round().astype(int):
        region[top:bottom, left:right] = False
    share = cv2.GaussianBlur(region.astype(np.float32), (3, 3), 0)[..., None]
    shown = np.repeat([crop.bands[..., :3].any(), crop.bands[..., 3].any()], [3, 1])  # a missing band stays missing
    bands = crop.bands + share * (donor.bands - crop.bands) * shown
    return replace(crop, bands=bands, mask=np.where(region, donor.mask, crop.mask))


def joined(crops: Sequence[Crop], axis: int) -> Crop:
    """Crops of one recording, below each other (axis 0) or side by side."""
    starts = np.cumsum([0, *(crop.valid.shape[axis] for crop in crops[:-1])])
    images = {
        name: np.concatenate([getattr(crop, name) for crop in crops], axis)
        for name in ("bands", "valid", "mask", "saliency")
    }
    moves = np.outer(starts, [axis, 1 - axis] * 2).astype(np.float32)
    return replace(
        crops[0],
        **images,
        boxes=np.concatenate([crop.boxes + move for crop, move in zip(crops, moves, strict=True)]),
        labels=np.concatenate([crop.labels for crop in crops]),
        has_boxes=all(crop.has_boxes for crop in crops),
    )


def _recorded(
    example: Example, size_hw: SizeHW, augment: Augment, recording: Recording, kinds: np.ndarray, rng: Generator
) -> tuple[np.ndarray | None, np.ndarray | None]:
    """Both bands, scaled over the whole frame as in prediction."""
    rgb = None if example.pair.rgb is None else resized(example.pair.rgb, size_hw)
    thermal = None if example.pair.thermal is None else resized(example.pair.thermal.values, size_hw)
    if recording.invent and thermal is None and rgb is not None:
        thermal = inventions.invented_thermal(rgb, _kinds(example, kinds, size_hw), rng)
    if rgb is not None and thermal is not None:
        rgb, thermal = (None if recording.drop == "rgb" else rgb), (None if recording.drop == "thermal" else thermal)
        if rgb is not None and thermal is not None and recording.smoke:
            rgb = cameras.in_smoke(rgb, rng)
    elif recording.invent and thermal is not None:
        rgb = cameras.blind_visible(size_hw, rng) if recording.blind else inventions.invented_visible(thermal, rng)
    if rgb is not None:
        varied = rng.random() < augment.camera
        rgb = scale_visible(cameras.other_visible(rgb, rng)) * _gain(rng) if varied else scale_visible(rgb)
    if thermal is not None:
        varied = rng.random() < augment.camera
        thermal = scale_thermal(cameras.other_thermal(thermal, rng)) * _gain(rng) if varied else scale_thermal(thermal)
    return rgb, thermal


def _kinds(example: Example, kinds: np.ndarray, size_hw: SizeHW) -> np.ndarray:
    """A salient thing is taken to be alive."""
    found: np.ndarray
    if example.saliency is not None:
        found = example.saliency.astype(np.uint8) * inventions.LIVING
    else:
        found = np.zeros(size_hw, np.uint8) if example.mask is None else cv2.LUT(example.mask, kinds)
    return cv2.resize(found, size_hw[::-1], interpolation=cv2.INTER_NEAREST_EXACT)


def _gain(rng: Generator) -> np.float32:
    """The scaling depends on what else is in the frame."""
    return np.float32(np.exp(rng.uniform(-0.25, 0.2)))


def _placement(
    size_hw: SizeHW, frame_hw: SizeHW, crop_hw: SizeHW, focus_xy: np.ndarray | None, augment: Augment, rng: Generator
) -> np.ndarray:
    low, high = np.log(sorted(augment.scale))
    zoom = np.exp(rng.triangular(low, np.clip(0, low, high), high) if low < high else low)
    stretch = (1 + augment.stretch) ** (rng.uniform(-0.5, 0.5) * np.array([1, -1]))
    height, width = np.maximum(np.round(np.multiply(frame_hw, zoom * stretch)), 1).astype(int)
    scaled_from_frame = resizing(size_hw, (height, width))
    crop_wh = np.array(crop_hw[::-1])
    room = np.array([width, height]) - crop_wh
    corner = rng.random(2) * room
    if focus_xy is not None:
        corner = project(scaled_from_frame, focus_xy) - rng.uniform(0.15, 0.85, 2) * crop_wh
    corner = np.round(corner.clip(np.minimum(room, 0), np.maximum(room, 0)))
    mirror = np.array([[-1, 0, crop_wh[0] - 1], [0, 1, 0], [0, 0, 1]]) if rng.random() < augment.flip else np.eye(3)
    return mirror @ translation(*-corner) @ scaled_from_frame


def _boxes(example: Example, crop_from_frame: np.ndarray, crop_hw: SizeHW) -> tuple[np.ndarray, np.ndarray]:
    if example.boxes is None:
        return np.zeros((0, 4), np.float32), np.zeros(0, np.int64)
    ends = project(crop_from_frame, example.boxes.xyxy.reshape(-1, 2, 2) - 0.5) + 0.5  # boxes run along pixel edges
    whole = np.sort(ends, axis=1).reshape(-1, 4)
    shown = whole.clip(0, np.tile(crop_hw[::-1], 2))
    unclear = (box_areas(shown) < LEAST_SHOWN * box_areas(whole)) | (shown[:, 2:] - shown[:, :2] < LEAST_SIDE).all(1)
    labels = np.where(example.boxes.ignored | unclear, IGNORED, example.boxes.labels)
    keep = box_areas(shown) > 1
    return shown[keep].astype(np.float32), labels[keep]
