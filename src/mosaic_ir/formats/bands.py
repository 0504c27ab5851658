"""From files to bands: the one reading path that every command shares."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from pathlib import Path

import numpy as np
from PIL import Image

from mosaic_ir.errors import MosaicError
from mosaic_ir.formats import pixels as meaning
from mosaic_ir.formats.dji import is_dji_thermal, read_dji
from mosaic_ir.formats.flir.fff import FlirFile, is_flir
from mosaic_ir.formats.flir.recording import RECORDING_SUFFIXES, FlirRecording
from mosaic_ir.formats.images import Header, read_header, read_raster
from mosaic_ir.formats.kinds import IMAGE_SUFFIXES, TIFF, kind_of, read_head
from mosaic_ir.formats.matrix import count_matrices, read_matrix
from mosaic_ir.formats.pixels import ThermalOptions
from mosaic_ir.formats.raster import Raster
from mosaic_ir.formats.side_by_side import Halves
from mosaic_ir.formats.telemetry import picture_rows
from mosaic_ir.formats.tiff import UNIT_PREFIX, count_pages
from mosaic_ir.formats.writing import whole_file
from mosaic_ir.rig import Rig
from mosaic_ir.thermal import STATED_UNITS, Thermal

_AS_RECORDED = ThermalOptions()


@dataclass(frozen=True, eq=False)
class Bands:
    """What the files hold. Unlike a Pair's, these bands need not be aligned."""

    rgb: np.ndarray | None = None
    thermal: Thermal | None = None
    rig: Rig | None = None  # by the camera's own account
    zoom: float | None = None  # visible pixels for each thermal pixel, by the lenses' focal lengths

    @property
    def complete(self) -> bool:
        return self.rgb is not None and self.thermal is not None


def count_frames(path: Path) -> int:
    """Of a TIFF stack, or of an FFF or CSV file with several. A file that cannot be read counts as one."""
    with suppress(MosaicError):
        head = read_head(path)
        if head.startswith(TIFF):
            return count_pages(path)
        if (kind := kind_of(head, path.suffix)) in ("flir", "text"):
            return FlirRecording(path).count if kind == "flir" else count_matrices(path)
    return 1


def header_of(path: Path) -> Header:
    """Empty for a table or an FFF file."""
    return _Frame(path).header


def read_rgb(path: str | Path) -> np.ndarray:
    return _Frame(path).rgb()


def read_thermal(path: str | Path, options: ThermalOptions = _AS_RECORDED, page: int = 0) -> Thermal:
    return _Frame(path, page).thermal(options)


def read_pixels(path: Path, page: int = 0) -> np.ndarray:
    return _Frame(path, page).pixels


def read_bands(
    rgb: Path | None, ir: Path | None, options: ThermalOptions = _AS_RECORDED, page: int = 0, *, reduced: bool = False
) -> Bands:
    """A file for each band. With `reduced`, a large JPEG photo beside a thermal frame is decoded at a smaller size."""
    if rgb is None or ir is None:
        return Bands(_Frame(rgb, page).rgb() if rgb else None, read_thermal(ir, options, page) if ir else None)
    if rgb == ir and (bands := read_together(rgb, options, page=page)).complete:
        return bands
    second = _Frame(ir, page)
    first = _Frame(rgb, page, reduced and second.header.size_hw != header_of(rgb).size_hw)
    visible = first.rgb()
    if not second.radiometric:
        meaning.check_order(visible, second.scene, (rgb, ir), options)
    thermal, zoom = second.thermal(options), None
    if first.header.focal_35mm and second.header.focal_35mm:
        diagonals = np.hypot(*visible.shape[:2]) / np.hypot(*thermal.values.shape)
        zoom = float(diagonals * first.header.focal_35mm / second.header.focal_35mm)
    return Bands(visible, thermal, zoom=zoom)


def read_together(path: Path, options: ThermalOptions = _AS_RECORDED, *, thermal: bool = False, page: int = 0) -> Bands:
    """Whatever bands one file holds. A plain picture is thermal if `thermal` says so, or if it is no colour photo."""
    frame = _Frame(path, page)
    if frame.flir:
        measured, photo = frame.thermal(options), frame.flir.photo()
        return Bands(photo, measured, None if photo is None else frame.flir.rig(photo, measured))
    if not frame.radiometric and meaning.has_thermal_channel(frame.pixels):
        return Bands(frame.rgb(), frame.thermal(options))
    if thermal or options.palette or frame.radiometric or meaning.looks_thermal(frame.scene):
        return Bands(thermal=frame.thermal(options))
    return Bands(frame.rgb())


def split_bands(pixels: np.ndarray, halves: Halves, name: object, options: ThermalOptions) -> Bands:
    """Of a picture that holds them side by side."""
    rgb, thermal = (np.ascontiguousarray(pixels[half][..., :3]) for half in halves)
    return Bands(rgb, meaning.to_thermal(thermal, name, options))


def write_thermal(path: Path, thermal: Thermal) -> None:
    """A float32 TIFF that names its unit, so that it reads back as it was."""
    with whole_file(path) as draft:
        Image.fromarray(thermal.values).save(draft, "TIFF", description=UNIT_PREFIX + thermal.unit)


class _Frame:
    """One frame of any file but a video."""

    def __init__(self, path: str | Path, page: int = 0, reduced: bool = False) -> None:
        self.path, self._page, self._reduced = Path(path), page, reduced
        kind, suffix = kind_of(read_head(self.path), self.path.suffix), self.path.suffix.lower()
        self._recorded = kind == "flir" or (kind == "other" and suffix in RECORDING_SUFFIXES)
        self._tabled = suffix not in IMAGE_SUFFIXES and (kind == "text" or (kind == "other" and suffix == ".csv"))
        self.header = Header((0, 0)) if self._recorded or self._tabled else read_header(self.path)
        self.radiometric = self._recorded or is_flir(self.header) or is_dji_thermal(self.header)

    @cached_property
    def flir(self) -> FlirFile | None:
        return FlirFile(self.header, self.path) if is_flir(self.header) else None

    @property
    def pixels(self) -> np.ndarray:
        return self._raster.pixels

    @cached_property
    def scene(self) -> np.ndarray:
        """The pixels, with gaps in a colour picture filled from the rest, whose colours alone tell the palette."""
        pixels, valid = self.pixels, self._valid
        if valid is None or not valid.any() or pixels.ndim == 2:
            return pixels
        filled = pixels[..., :3].copy()
        filled[~valid] = np.resize(filled[valid], (np.count_nonzero(~valid), 3))
        return filled

    def rgb(self) -> np.ndarray:
        if not self.radiometric:
            return meaning.to_rgb(self.pixels, self.path)
        if self.flir and (photo := self.flir.photo()) is not None:
            return photo
        raise meaning.thermal_as_visible(self.path)

    def thermal(self, options: ThermalOptions) -> Thermal:
        if self._recorded:
            return _recording(self.path, self.path.stat().st_mtime_ns, options).thermal(self._page)
        if self.flir:
            return self.flir.thermal(options.overrides)
        if self.radiometric:
            return read_dji(self.header, self.path, options.overrides)
        stated = self._raster.unit
        if stated in (*STATED_UNITS, "display"):
            options = replace(options, unit=stated if stated != "display" and meaning.is_measured(self.scene) else None)
        # A row without data is not one of telemetry, and a file that states its unit is no longer the sensor's own.
        rows = picture_rows(self.pixels) if self._valid is None and not stated else slice(None)
        thermal = meaning.to_thermal(self.scene[rows], self.path, options)
        return replace(
            thermal,
            values=thermal.values if self._valid is None else np.where(self._valid, thermal.values, np.nan),
            unit="display" if stated == "display" else thermal.unit,
            origin=("table" if self._tabled else thermal.origin) + ", telemetry rows removed" * (rows != slice(None)),
        )

    @cached_property
    def _raster(self) -> Raster:
        if self._tabled:
            return read_matrix(self.path, self._page)
        return read_raster(self.path, self.header, self._page, self._reduced)

    @cached_property
    def _valid(self) -> np.ndarray | None:
        pixels, valid, _ = self._raster
        if pixels.shape[2:] == (4,) and not meaning.has_thermal_channel(pixels) and not pixels[..., 3].all():
            opaque = pixels[..., 3] > 0
            if opaque.any():  # some writers leave the fourth channel at 0 throughout
                return opaque if valid is None else valid & opaque
        return valid


@lru_cache(1)  # opening reads every frame's header
def _recording(path: Path, _changed: int, options: ThermalOptions) -> FlirRecording:
    return FlirRecording(path, options.overrides)
