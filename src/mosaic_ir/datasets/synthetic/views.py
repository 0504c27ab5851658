"""Two overlapping views of a scene, cut from single frames so that their homography is known exactly."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from mosaic_ir.datasets.sample import Sample
from mosaic_ir.geometry import SizeHW, corners, resizing
from mosaic_ir.pair import Pair
from mosaic_ir.thermal import to_display

KEPT_BYTES = 1 << 30


@dataclass(frozen=True, eq=False)
class Views:
    a: np.ndarray  # (H, W, C) float32 from 0 to 255: luminance or RGB, then thermal
    b: np.ndarray
    a_from_b: np.ndarray | None  # None where it is not known


class Scenes:
    """A data set's frames, shrunk to `side` and kept in memory as far as they fit."""

    def __init__(self, samples: Sequence[Sample], side: int, colour: bool = True) -> None:
        self.samples, self.side, self.colour = samples, side, colour
        paired = self._having("rgb", "thermal")
        self._lenders = [paired or self._having(band) for band in ("rgb", "thermal")]
        self._kept: dict[int, list[np.ndarray | None]] = {}

    def __bool__(self) -> bool:
        """Whether there are frames of both bands to draw."""
        return all(self._lenders)

    def _having(self, *bands: str) -> list[int]:
        return [index for index, sample in enumerate(self.samples) if sample.parts.issuperset(bands)]

    def draw(self, rng: np.random.Generator) -> list[np.ndarray]:
        """A visible and a thermal picture. A frame that lacks a band borrows it, as only geometry must be shared."""
        drawn = self._bands(int(rng.integers(len(self.samples))))
        bands = []
        for index, having in enumerate(self._lenders):
            band = drawn[index] if drawn[index] is not None else self._bands(having[rng.integers(len(having))])[index]
            assert band is not None
            bands.append(band)
        return bands

    def _bands(self, index: int) -> list[np.ndarray | None]:
        if index in self._kept:
            return self._kept[index]
        pair = self.samples[index].load().pair.aligned()
        scale = min(1, self.side / max(pair.size_hw))
        size_wh = [max(1, round(length * scale)) for length in pair.size_hw[::-1]]
        bands = [
            None if band is None else cv2.resize(band, size_wh, interpolation=cv2.INTER_AREA)
            for band in _pictures(pair, self.colour)
        ]
        if len(self._kept) * 4 * self.side**2 < KEPT_BYTES:
            self._kept[index] = bands
        return bands


def _pictures(pair: Pair, colour: bool) -> list[np.ndarray | None]:
    thermal = pair.thermal
    visible = pair.rgb if colour or pair.rgb is None else cv2.cvtColor(pair.rgb, cv2.COLOR_RGB2GRAY)
    return [visible, to_display(thermal.values, None if thermal.measured else (0, 255)) if thermal else None]


def cut_views(bands: Sequence[np.ndarray], size_hw: SizeHW, rng: np.random.Generator) -> Views:
    """Two clean views of a scene's bands, which overlap by 15% to 95%."""
    scene_hw = bands[0].shape[:2]
    flip = rng.choice([-1, 1])
    poses = _poses(scene_hw, size_hw, rng)
    a, b = (
        np.dstack([_resample(band, resizing(scene_hw, band.shape[:2]) @ pose, size_hw, flip) for band in bands])
        for pose in poses
    )
    return Views(a, b, np.linalg.inv(poses[0]) @ poses[1])


def _resample(band: np.ndarray, band_from_view: np.ndarray, size_hw: SizeHW, flip: int) -> np.ndarray:
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    source = band[:, ::flip].astype(np.float32)
    return cv2.warpPerspective(source, band_from_view, size_hw[::-1], flags=flags, borderMode=cv2.BORDER_REFLECT)


def _poses(scene_hw: SizeHW, size_hw: SizeHW, rng: np.random.Generator) -> list[np.ndarray]:
    """scene_from_view for two views of any usual shape, each squeezed into `size_hw` as the network's input is."""
    shape = np.array([rng.uniform(1.2, 1.8) if rng.random() < 0.85 else rng.uniform(0.6, 1.2), 1])
    shift = np.array([rng.uniform(0.05, 0.83), rng.normal(0, 0.1)])[:: 1 if rng.random() < 0.8 else -1]
    turning, skew = rng.random() < 0.35, rng.uniform(0.01, 0.08)
    quads = []
    for side in rng.permutation([-1, 1]):
        angle, scale = (rng.uniform(-17, 17), rng.uniform(0.85, 1.15)) if turning else (0, 1)
        outline = (corners((2, 2)) - 0.5) * shape @ cv2.getRotationMatrix2D((0, 0), angle, scale)[:, :2].T
        quads.append(outline + side * shift * shape / 2 + rng.uniform(-skew, skew, (4, 2)))
    low, extent = np.min(quads, axis=(0, 1)), np.ptp(quads, axis=(0, 1))
    room = np.array(scene_hw[::-1]) - 1
    zoom = min(*(room / extent), *(0.7 * room / shape)) * rng.uniform(0.8, 1)
    origin = rng.random(2) * (room - zoom * extent)
    frame = corners(size_hw).astype(np.float32)
    return [cv2.getPerspectiveTransform(frame, ((quad - low) * zoom + origin).astype(np.float32)) for quad in quads]
