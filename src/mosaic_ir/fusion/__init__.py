"""One colour picture from both bands. The default path imports no torch."""

from mosaic_ir.fusion.picture import Method, fuse

__all__ = ["Method", "fuse"]
