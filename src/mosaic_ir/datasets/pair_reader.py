"""A data set's frames in any order, through the source that every command reads with."""

from __future__ import annotations

import threading
from collections.abc import Sequence
from dataclasses import replace

from mosaic_ir.errors import MosaicError
from mosaic_ir.formats.images import read_image
from mosaic_ir.formats.pixels import WrongBandError, to_rgb
from mosaic_ir.pair import Pair
from mosaic_ir.rig import Rig
from mosaic_ir.sources import Inputs
from mosaic_ir.sources.pairing import Listing, Match
from mosaic_ir.sources.stills import StillSource

COLOUR_BAR = "colour_bar.png"


class PairReader:
    """Bands of one size count as aligned, since one set of labels was drawn for both."""

    def __init__(self, inputs: Inputs, matches: Sequence[Match], spare_palette: str | None = None) -> None:
        """`spare_palette` is for false colour that no known palette fits."""
        self._inputs, self._matches, self._spare_palette = inputs, list(dict.fromkeys(matches)), spare_palette
        self._sources: dict[str | None, StillSource] = {}
        self._single: set[Match] = set()
        self._rigs: dict[Match, Rig | None] = {}  # training reads each frame many times, and aligning is slow
        self._lock = threading.RLock()

    def __reduce__(self) -> tuple[object, ...]:
        return PairReader, (self._inputs, self._matches, self._spare_palette), {"_rigs": self._rigs}

    def read(self, match: Match) -> Pair:
        if match.rgb and match.rgb == match.ir:  # the layout knows better than a look at the channel could
            pixels = read_image(match.rgb)
            if pixels.shape[2:] != (4,):
                raise MosaicError(f"{match.rgb} lacks the fourth channel, its thermal band. Restore the original file.")
            return Pair(to_rgb(pixels, match.rgb), pixels[..., 3], name=match.name)
        try:
            return self._read(match, self._inputs.palette)
        except WrongBandError as error:
            if self._spare_palette:
                return self._read(match, self._spare_palette)
            if not match.ir:
                raise MosaicError(f"{match.rgb} holds thermal values. Put such frames in a folder ir/.") from error
            raise MosaicError(
                f"{match.ir} does not look thermal, or is in no known palette. If the bands are not swapped, "
                f"put a picture of the colour bar in the data set's folder, as {COLOUR_BAR}."
            ) from error

    def _read(self, match: Match, palette: str | None) -> Pair:
        with self._lock:
            if palette not in self._sources:
                self._sources[palette] = StillSource(replace(self._inputs, palette=palette), Listing(self._matches))
                self._single = set(self._sources[palette].matches)
        if match not in self._single:
            raise MosaicError(f"{match.files[0]} holds several frames, and labels fit one. Save each on its own.")
        source = self._sources[palette]
        bands = source.read(match)
        if bands.rgb is not None and bands.thermal and bands.rgb.shape[:2] != bands.thermal.values.shape:
            with self._lock:
                if match not in self._rigs:
                    self._rigs[match] = source.pair(match).rig
        return Pair(bands.rgb, bands.thermal, name=match.name, rig=self._rigs.get(match))
