"""DJI's radiometric JPEG (R-JPEG)."""

from mosaic_ir.formats.dji.reading import read_dji
from mosaic_ir.formats.dji.rjpeg import is_dji_thermal

__all__ = ["is_dji_thermal", "read_dji"]
