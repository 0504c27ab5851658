"""The paper's way to join placed views: the reconstruction network, folded over them one by one."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np

from mosaic_ir.geometry import SizeHW
from mosaic_ir.stitching.layout import Placement
from mosaic_ir.stitching.networks.seam import reconstruct
from mosaic_ir.stitching.painting.looks import Looks
from mosaic_ir.stitching.painting.tiles import cut_tile


def reconstructed(
    placements: Sequence[Placement], canvas_hw: SizeHW, looks: Looks, model: str | Path, device: str
) -> np.ndarray:
    """The canvas (H, W, 4) uint8: red, green, blue and heat."""
    canvas, filled = np.zeros((*canvas_hw, 4), np.uint8), np.zeros(canvas_hw, bool)
    for number, placement in enumerate(placements):
        tile = cut_tile(placement, canvas_hw, canvas_hw)
        cover, layer = tile.cover(looks.valid[number]), np.zeros((*tile.inside.shape, 4), np.float32)
        for band, channels in ((looks.rgb, slice(3)), (looks.heat, 3)):
            if band:
                layer[..., channels] = tile.take(band.images[number], cv2.INTER_CUBIC)
        layer *= cover[..., None]
        if number:
            layer = reconstruct(
                canvas[tile.window].astype(np.float32), layer, filled[tile.window], cover, model, device
            )
        canvas[tile.window] = layer.round().clip(0, 255)
        filled[tile.window] |= cover
    return canvas
