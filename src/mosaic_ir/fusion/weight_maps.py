"""The default fusion: each pixel takes the gradients of the band with more detail, and these are integrated.

A small network sees both bands at a quarter of their size and gives two maps: a bias on that choice, and a gain on the
thermal gradients. No detail passes through the network, so none is blurred.

The method is written once, on `Operations`. NumPy provides them to run it, and PyTorch to train and export it.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, Protocol

Map = Any  # one value a pixel: an array (H, W) or a tensor (N, 1, H, W)

CELL = 4  # pixels to one value of the network's maps
ACTIVITY_RADIUS = 2  # pixels
SURROUNDINGS_RADIUS = 8  # cells
DILATIONS = (1, 3, 6, 1)
CUES = 6  # each band's level, activity, and excess over its surroundings
FLAT_ACTIVITY = 1 / 255
SHARPNESS = 24  # a blend of both bands' gradients keeps the direction of neither, so the choice is nearly hard
SCREENING = 0.005  # how firmly the brighter band holds the result: a change fades within 1 / sqrt(SCREENING) pixels


class Operations(Protocol):
    """Filters repeat the border."""

    def log(self, values: Map) -> Map: ...
    def sigmoid(self, values: Map) -> Map: ...
    def maximum(self, first: Map, second: Map) -> Map: ...
    def extend(self, values: Map, rows: int, columns: int) -> Map: ...
    def sobel_magnitude(self, values: Map) -> Map: ...
    def box_blur(self, values: Map, radius: int) -> Map: ...
    def to_cells(self, values: Map) -> Map: ...
    def to_pixels(self, cells: Map) -> Map: ...

    def predict(self, cues: Sequence[Map]) -> Sequence[Map]:
        """The network: a 3x3 convolution and a ReLU for each of DILATIONS, then a 1x1 convolution to two maps."""

    def integrate(self, down: Map, across: Map) -> Map:
        """The map whose steps between rows and between columns are nearest to these: the screened Poisson equation."""


def fuse_by_maps(ops: Operations, visible: Map, thermal: Map) -> Map:
    """Luminance and thermal grey, from 0 to 1, give the fused luminance."""
    height, width = visible.shape[-2:]
    visible, thermal = bands = [ops.extend(band, -height % CELL, -width % CELL) for band in (visible, thermal)]
    activities = [ops.log(ops.box_blur(ops.sobel_magnitude(band), ACTIVITY_RADIUS) + FLAT_ACTIVITY) for band in bands]
    levels = [ops.to_cells(band) for band in bands]
    cues = [
        *(4 * level - 1 for level in levels),
        *(ops.to_cells(activity) + 2.5 for activity in activities),
        *(8 * (level - ops.box_blur(level, SURROUNDINGS_RADIUS)) for level in levels),
    ]
    bias, gain = map(ops.to_pixels, ops.predict(cues))
    share = ops.sigmoid(SHARPNESS * (activities[1] - activities[0] + bias))
    halves, brighter = (0.5 - 0.5 * share, 0.5 * share * (1 + gain)), ops.maximum(visible, thermal)

    def missing(before: Any, after: Any) -> Map:
        """What the brighter band's steps between neighbours lack of the two bands' weighted steps."""
        steps = brighter[before] - brighter[after]
        for band, half in zip(bands, halves, strict=True):
            steps += (half[before] + half[after]) * (band[after] - band[before])
        return steps

    first, rest, every = slice(-1), slice(1, None), slice(None)
    change = ops.integrate(missing((..., first, every), (..., rest, every)), missing((..., first), (..., rest)))
    return (brighter + change)[..., :height, :width]
