"""Overlapping views into one wide pair. `pipeline.stitch` reads like the algorithm."""

from mosaic_ir.stitching.arrange import Projection
from mosaic_ir.stitching.panorama import Panorama
from mosaic_ir.stitching.pipeline import repaint, stitch
from mosaic_ir.stitching.placing.link import Method

__all__ = ["Method", "Panorama", "Projection", "repaint", "stitch"]
