"""Overlapping views into one wide pair. `pipeline.stitch` reads like the algorithm."""

from mosaic_ir.stitching.panorama import Panorama
from mosaic_ir.stitching.pipeline import repaint, stitch

__all__ = ["Panorama", "repaint", "stitch"]
