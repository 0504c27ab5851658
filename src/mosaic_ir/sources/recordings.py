"""A video or a FLIR recording, and the bands that its frames give."""

from __future__ import annotations

from collections.abc import Generator
from contextlib import closing
from dataclasses import replace
from functools import cached_property, partial
from itertools import islice
from pathlib import Path

import numpy as np

from mosaic_ir.formats.flir.recording import RECORDING_SUFFIXES, FlirRecording, is_flir_recording
from mosaic_ir.formats.palettes import GREY, Palette
from mosaic_ir.formats.pixels import ThermalOptions, find_palette, thermal_as_visible, to_rgb, to_thermal
from mosaic_ir.formats.side_by_side import Halves
from mosaic_ir.formats.telemetry import picture_rows
from mosaic_ir.formats.video import Cue, Video, number_at
from mosaic_ir.thermal import Thermal

Picture = np.ndarray | Thermal


class Recording:
    def __init__(self, path: Path, options: ThermalOptions, thermal: bool) -> None:
        self.path, self._options = path, options
        thermal = thermal and not (options.black_hot or options.palette)  # those speak of shades, not of counts
        self.radiometric = path.suffix.lower() in RECORDING_SUFFIXES or is_flir_recording(path)
        self._file = FlirRecording(path, options.overrides) if self.radiometric else Video(path, thermal)
        self.size_hw, self.times, self.count = self._file.size_hw, self._file.times, self._file.count
        self.fps, self.duration = self._file.fps, self._file.duration
        self.period = self.duration - float(self.times[-1])
        self.cut_short = isinstance(self._file, Video) and self._file.cut_short
        self.halves: Halves | None = None  # where it holds both bands

    def cues(self, start: float = 0) -> Generator[Cue[Picture]]:
        if isinstance(self._file, Video):
            yield from self._file.cues(start)
        else:
            for number in range(number_at(self.times, start), self.count):
                yield Cue(number, float(self.times[number]), partial(self._file.thermal, number))

    def picture_at(self, seconds: float) -> Picture | None:
        with closing(self.cues(seconds)) as cues:
            return next((cue.read() for cue in islice(cues, 1)), None)

    @cached_property
    def glimpses(self) -> list[np.ndarray]:
        """A few frames of a video, since the first may be black."""
        pictures = (
            self.picture_at(share * self.duration) for share in (0, 0.25, 0.75) if isinstance(self._file, Video)
        )
        return [picture for picture in pictures if isinstance(picture, np.ndarray)]

    def rgb(self, picture: Picture) -> np.ndarray:
        if isinstance(picture, Thermal):
            raise thermal_as_visible(self.path)
        return to_rgb(np.ascontiguousarray(picture[self.halves.rgb]) if self.halves else picture, self.path)

    def thermal(self, picture: Picture) -> Thermal:
        if isinstance(picture, Thermal):
            return picture
        pixels = self._heat(picture)
        thermal = to_thermal(pixels, self.path, self._options, self._palette if pixels.ndim == 3 else None)
        return replace(thermal, origin=thermal.origin.replace("16-bit picture", "deep grey video"))

    def _heat(self, pixels: np.ndarray) -> np.ndarray:
        return np.ascontiguousarray(pixels[self.halves.thermal if self.halves else self._rows])

    @cached_property
    def _rows(self) -> slice:
        return next((rows for rows in map(picture_rows, self.glimpses[::-1]) if rows != slice(None)), slice(None))

    @cached_property
    def _palette(self) -> Palette:
        """One for the whole video, since two that look alike would make the values jump."""
        found = [find_palette(self._heat(pixels), self.path, self._options) for pixels in self.glimpses]
        return max(found, key=lambda palette: (palette is not GREY, found.count(palette)))
