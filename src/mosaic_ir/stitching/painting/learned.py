"""The paper's way to join placed views: the reconstruction network, folded over them one by one."""

from __future__ import annotations

from pathlib import Path

import cv2
import numpy as np

from mosaic_ir.stitching.layout import Layout
from mosaic_ir.stitching.networks.seam import reconstruct
from mosaic_ir.stitching.painting.painter import Painting
from mosaic_ir.stitching.painting.pictures import Pictures
from mosaic_ir.stitching.painting.tiles import cut_tile


def reconstruct_seams(painting: Painting, layout: Layout, pictures: Pictures, model: str | Path, device: str) -> None:
    """Repaint the pictures wherever a view has all its bands."""
    canvas_hw = layout.size_hw
    canvas, filled = np.zeros((*canvas_hw, 4), np.uint8), np.zeros(canvas_hw, bool)
    for number, placement in enumerate(layout.placements):
        tile = cut_tile(placement, canvas_hw, canvas_hw)
        cover, layer = (
            tile.common_cover(band.valid[number] for band in pictures.bands),
            np.zeros((*tile.inside.shape, 4), np.float32),
        )
        for band, channels in ((pictures.rgb, slice(3)), (pictures.heat, 3)):
            if band:
                layer[..., channels] = tile.take(band.images[number], cv2.INTER_CUBIC)
        layer *= cover[..., None]
        if number:
            layer = reconstruct(
                canvas[tile.window].astype(np.float32), layer, filled[tile.window], cover, model, device
            )
        canvas[tile.window] = layer.round().clip(0, 255)
        filled[tile.window] |= cover
    for painted, channels in ((painting.rgb, slice(3)), (painting.heat, 3)):
        if painted:
            painted.picture[filled] = canvas[..., channels][filled]
