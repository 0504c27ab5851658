"""From files to bands: the one reading path that every command shares."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import get_args

import numpy as np
from PIL import Image

from mosaic_ir.formats import pixels as meaning
from mosaic_ir.formats.dji import is_dji_thermal, read_dji
from mosaic_ir.formats.flir.fff import FlirFile, is_flir
from mosaic_ir.formats.images import decode_image, read_file, read_header
from mosaic_ir.formats.pixels import ThermalOptions
from mosaic_ir.formats.writing import whole_file
from mosaic_ir.rig import Rig
from mosaic_ir.thermal import Thermal, Unit

_UNIT_TAGS: dict[str, Unit] = {f"mosaic thermal unit: {unit}": unit for unit in get_args(Unit)}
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


def read_rgb(path: str | Path) -> np.ndarray:
    return _Picture(path).rgb()


def read_thermal(path: str | Path, options: ThermalOptions = _AS_RECORDED) -> Thermal:
    return _Picture(path).thermal(options)


def read_bands(rgb: Path | None, ir: Path | None, options: ThermalOptions = _AS_RECORDED) -> Bands:
    """A file for each band."""
    if rgb is None or ir is None:
        return Bands(read_rgb(rgb) if rgb else None, read_thermal(ir, options) if ir else None)
    if rgb == ir and (bands := read_together(rgb, options)).complete:
        return bands
    first, second = _Picture(rgb), _Picture(ir)
    visible = first.rgb()
    if not second.radiometric:
        meaning.check_order(visible, second.pixels, (rgb, ir), options)
    thermal, zoom = second.thermal(options), None
    if first.header.focal_35mm and second.header.focal_35mm:
        diagonals = np.hypot(*visible.shape[:2]) / np.hypot(*thermal.values.shape)
        zoom = float(diagonals * first.header.focal_35mm / second.header.focal_35mm)
    return Bands(visible, thermal, zoom=zoom)


def read_together(path: Path, options: ThermalOptions = _AS_RECORDED, *, thermal: bool = False) -> Bands:
    """Whatever bands one file holds. A plain picture is thermal if `thermal` says so, or if it is no colour photo."""
    picture = _Picture(path)
    if picture.flir:
        measured, photo = picture.thermal(options), picture.flir.photo()
        return Bands(photo, measured, None if photo is None else picture.flir.rig(photo, measured))
    if not picture.radiometric and meaning.has_thermal_channel(picture.pixels):
        return Bands(picture.rgb(), picture.thermal(options))
    if thermal or options.palette or picture.radiometric or meaning.looks_thermal(picture.pixels):
        return Bands(thermal=picture.thermal(options))
    return Bands(picture.rgb())


def write_thermal(path: Path, thermal: Thermal) -> None:
    """A float32 TIFF that names its unit, so that it reads back as it was."""
    description = next(tag for tag, unit in _UNIT_TAGS.items() if unit == thermal.unit)
    with whole_file(path) as draft:
        Image.fromarray(thermal.values).save(draft, "TIFF", description=description)


class _Picture:
    def __init__(self, path: str | Path) -> None:
        self.path = Path(path)
        self.header = read_header(self.path)
        self.radiometric = is_flir(self.header) or is_dji_thermal(self.header)

    @cached_property
    def flir(self) -> FlirFile | None:
        return FlirFile(self.header, self.path) if is_flir(self.header) else None

    @cached_property
    def pixels(self) -> np.ndarray:
        return decode_image(read_file(self.path), self.path, self.header)

    def rgb(self) -> np.ndarray:
        if not self.radiometric:
            return meaning.to_rgb(self.pixels, self.path)
        if self.flir and (photo := self.flir.photo()) is not None:
            return photo
        raise meaning.thermal_as_visible(self.path)

    def thermal(self, options: ThermalOptions) -> Thermal:
        if self.flir:
            return self.flir.thermal(options.overrides)
        if self.radiometric:
            return read_dji(self.header, self.path, options.overrides)
        stated = _UNIT_TAGS.get(self.header.description, "degrees")
        if stated == "degrees":
            return meaning.to_thermal(self.pixels, self.path, options)
        return replace(meaning.to_thermal(self.pixels, self.path, replace(options, unit=None)), unit=stated)
