"""A drone's frames on the ground: placed, levelled and painted into a map, with one place for each finding."""

from mosaic_ir.mapping.site import Site, load_map

__all__ = ["Site", "load_map"]
