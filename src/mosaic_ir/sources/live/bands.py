"""From the streams' frames to bands."""

from __future__ import annotations

from collections.abc import Callable, Mapping

import cv2
import numpy as np

from mosaic_ir.errors import MosaicError
from mosaic_ir.formats.bands import Bands
from mosaic_ir.formats.palettes import GREY, Palette
from mosaic_ir.formats.pixels import check_order, find_palette, looks_thermal, to_rgb, to_thermal
from mosaic_ir.formats.side_by_side import Window, find_halves
from mosaic_ir.formats.telemetry import picture_rows
from mosaic_ir.sources.inputs import Inputs

VISIBLE, THERMAL, LONE = "visible", "thermal", "camera"  # the streams; the last is given without naming its band


class BandReader:
    """Where each band lies is settled on the first frames. All mappings are by stream."""

    def __init__(
        self, inputs: Inputs, firsts: Mapping[str, np.ndarray], names: Mapping[str, str], note: Callable[[str], None]
    ) -> None:
        self._options, self._names, self._note = inputs.thermal_options, names, note
        self._sizes = {stream: pixels.shape[:2] for stream, pixels in firsts.items()}
        self._palette: Palette | None = None
        self._places: dict[str, tuple[str, Window]] = {}  # each band's stream, and its part of the frame
        for stream, pixels in firsts.items():
            if inputs.side_by_side:
                halves = find_halves([pixels], names[stream], inputs.thermal_side)
                self._places = {VISIBLE: (stream, halves.rgb), THERMAL: (stream, halves.thermal)}
            elif stream == THERMAL or (stream == LONE and (inputs.palette or looks_thermal(pixels))):
                self._places[THERMAL] = stream, (picture_rows(pixels), slice(None))
            else:
                self._places[VISIBLE] = stream, (slice(None), slice(None))
        if len(firsts) == 2:
            rgb = to_rgb(firsts[VISIBLE], names[VISIBLE])
            check_order(rgb, firsts[THERMAL], (names[VISIBLE], names[THERMAL]), self._options)

    def read(self, frames: Mapping[str, np.ndarray]) -> Bands:
        rgb = thermal = None
        for band, (stream, window) in self._places.items():
            if stream not in frames:
                continue
            name, pixels = self._names[stream], np.ascontiguousarray(self._as_at_first(stream, frames[stream])[window])
            if band == VISIBLE:
                rgb = to_rgb(pixels, name)
            else:
                thermal = to_thermal(pixels, name, self._options, self._palette_of(pixels, name))
        return Bands(rgb, thermal)

    def _palette_of(self, pixels: np.ndarray, name: str) -> Palette | None:
        """Chosen once, since two that look alike would make the values jump. A blank frame shows none."""
        if pixels.ndim == 2:
            return None
        if self._palette is None and np.ptp(pixels, axis=(0, 1)).max() > 32:
            self._palette = find_palette(pixels, name, self._options)
        return self._palette or GREY

    def _as_at_first(self, stream: str, pixels: np.ndarray) -> np.ndarray:
        """A camera may come back with another resolution, while the rig and the zones are for the old one."""
        (height, width), (new_height, new_width) = self._sizes[stream], pixels.shape[:2]
        if (height, width) == (new_height, new_width):
            return pixels
        change = f"{self._names[stream]} changed from {width}x{height} to {new_width}x{new_height}"
        if abs(new_width * height / (new_height * width) - 1) > 0.02:
            raise MosaicError(f"{change}, which is another view. Start again, and check the rig and the zones.")
        self._note(f"{change}, and was scaled back.")
        return cv2.resize(pixels, (width, height), interpolation=cv2.INTER_AREA)
