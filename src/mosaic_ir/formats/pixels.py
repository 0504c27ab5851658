"""What decoded pixels mean as a band, whether they come from a picture or from a video."""

from __future__ import annotations

from dataclasses import dataclass, replace
from itertools import pairwise
from numbers import Real
from pathlib import Path

import cv2
import numpy as np

from mosaic_ir.errors import MosaicError
from mosaic_ir.formats.palettes import GREY, Palette, colourfulness, named_palette, recognise
from mosaic_ir.formats.radiometry import Overrides
from mosaic_ir.thermal import Thermal, check_unit

_FOREIGN = 24  # a colour this far from a palette is not of it


class WrongBandError(MosaicError):
    """A file seems to hold the other band. In a batch that is seldom true of one file alone."""


@dataclass(frozen=True)
class ThermalOptions:
    """What a user can say about thermal files."""

    black_hot: bool = False
    emissivity: float | None = None
    reflected: float | None = None  # Celsius
    palette: str | None = None  # a name, or a picture of the colour bar
    unit: str | None = None  # of files that state none
    distance: float | None = None  # metres
    humidity: float | None = None  # percent
    air: float | None = None  # Celsius

    def __post_init__(self) -> None:
        check_unit(self.unit)
        for name in ("emissivity", "reflected", "distance", "humidity", "air"):
            if not isinstance(value := getattr(self, name), Real | None):
                raise MosaicError(f"{name} must be a number, not {value!r}.")
        if not isinstance(self.palette, str | Path | None):
            raise MosaicError(f"palette must be a name or the path of a colour bar, not {type(self.palette).__name__}.")
        object.__setattr__(self, "palette", self.palette and str(self.palette))
        _ = self.overrides  # which check themselves
        if self.palette:
            named_palette(self.palette)

    @property
    def overrides(self) -> Overrides:
        return Overrides(self.emissivity, self.reflected, self.distance, self.humidity, self.air)

    @property
    def as_recorded(self) -> ThermalOptions:
        return replace(self, emissivity=None, reflected=None, distance=None, humidity=None, air=None)


def has_thermal_channel(pixels: np.ndarray) -> bool:
    """Whether a fourth channel is a thermal band, as in MFNet. Real alpha is mostly 0 or 255, or else smooth."""
    if pixels.shape[2:] != (4,) or pixels.dtype != np.uint8 or pixels.shape[1] < 3:
        return False
    rows = pixels[:: len(pixels) // 64 + 1, :, 3].astype(np.int16)
    between, rough = (rows > 0) & (rows < 255), np.abs(np.diff(rows, 2)) >= 3
    return bool(between.mean() > 0.5 and rough.mean() > 0.01 and len(np.unique(rows)) >= 8)


def is_measured(pixels: np.ndarray) -> bool:
    """One channel deeper than 8 bits, perhaps stored three times."""
    return pixels.dtype != np.uint8 and (
        pixels.ndim == 2 or np.array_equal(pixels[..., 0], pixels[..., 1], equal_nan=True)
    )


def looks_thermal(pixels: np.ndarray) -> bool:
    """Measured, in false colour, or in a grey with none of the colour that even a dim photo has."""
    if is_measured(pixels):
        return True
    rgb = to_rgb(pixels, "")
    # Some cameras' greys are a level or two off. A photo has as little colour only where it has no contrast either.
    return colourfulness(rgb) < (1 if rgb[::16, ::16].std() > 15 else 0.5) or _in_false_colour(rgb)


def _in_false_colour(rgb: np.ndarray) -> bool:
    palette = recognise(rgb)
    return (
        palette is not None and palette is not GREY and palette.shades_in(rgb) >= 16
    )  # a few flat colours prove nothing


def to_rgb(pixels: np.ndarray, name: object) -> np.ndarray:
    if is_measured(pixels):
        raise thermal_as_visible(name)
    if pixels.dtype != np.uint8:
        pixels = np.nan_to_num(pixels[..., :3]).clip(0)
        pixels = cv2.convertScaleAbs(pixels.astype(np.float32), alpha=255 / _white(pixels))
    if pixels.ndim == 2:
        return cv2.cvtColor(pixels, cv2.COLOR_GRAY2RGB)
    return cv2.cvtColor(pixels, cv2.COLOR_RGBA2RGB) if pixels.shape[2] == 4 else pixels


def _white(pixels: np.ndarray) -> float:
    """The value shown as white. 16-bit files often hold only 8 to 14 bits, and float ones run to 1.

    It is the top of the depth that holds 99.5% of the values, and rises evenly from one depth to the next.
    So neither one pixel nor a little more light makes the brightness jump.
    """
    step = int(np.sqrt(pixels.size / 200_000)) + 1
    bright = float(np.quantile(pixels[::step, ::step], 0.995))
    depths = pairwise((255, 1023, 4095, 16383, 65535))
    ramps = [(2, 1), (16, 255)] if pixels.dtype.kind == "f" else []
    ramps += [point for low, high in depths for point in ((low, low), (3 * low // 2, high))]
    brightness, white = np.transpose(ramps)
    return float(np.interp(bright, brightness, white))


def to_thermal(pixels: np.ndarray, name: object, options: ThermalOptions, palette: Palette | None = None) -> Thermal:
    options.overrides.refuse(name)
    if is_measured(pixels):
        return _measured(pixels if pixels.ndim == 2 else pixels[..., 0], options.unit)
    if options.unit == "counts" and pixels.ndim == 2:
        return Thermal(pixels, "counts", origin="8-bit grey")
    if options.unit:
        raise MosaicError(
            f"{name} is a picture of 8-bit shades, not of values in {options.unit}. "
            "Leave out --unit, or give the camera's radiometric file."
        )
    if pixels.ndim == 2:
        thermal = Thermal(pixels, origin="8-bit grey")
    elif has_thermal_channel(pixels):
        thermal = Thermal(pixels[..., 3], origin="fourth channel")
    else:
        rgb = to_rgb(pixels, name)
        thermal = _from_palette(rgb, palette or find_palette(rgb, name, options), doubt=not options.palette)
    return Thermal(255 - thermal.values, origin=f"{thermal.origin}, black-hot") if options.black_hot else thermal


def find_palette(rgb: np.ndarray, name: object, options: ThermalOptions) -> Palette:
    if palette := named_palette(options.palette) if options.palette else recognise(rgb):
        return palette
    raise WrongBandError(
        f"{name} is in colour, but in no palette that can be told for sure. If it is the visible band, --rgb and --ir "
        "are swapped. Otherwise give --palette a name or a picture of the colour bar."
    )


def check_order(rgb: np.ndarray, ir: np.ndarray, names: tuple[object, object], options: ThermalOptions) -> None:
    """Notice swapped bands by their colours. Two grey pictures cannot be told apart."""
    if options.palette or ir.dtype != np.uint8 or has_thermal_channel(ir):
        return
    if colourfulness(rgb) < 0.5:
        swapped = ir.ndim == 3 and colourfulness(ir[..., :3]) > 1 and not _in_false_colour(ir[..., :3])
    else:
        swapped = _in_false_colour(rgb) and not (ir.ndim == 3 and _in_false_colour(ir[..., :3]))
    if swapped:
        raise WrongBandError(
            f"--rgb and --ir seem to be swapped: {names[0]} looks thermal and {names[1]} looks like a photo. "
            "Swap them, or give --palette if they are right."
        )


def thermal_as_visible(name: object) -> WrongBandError:
    return WrongBandError(
        f"{name} holds thermal values, but was given as the visible band. Are --rgb and --ir swapped?"
    )


def _from_palette(rgb: np.ndarray, palette: Palette, doubt: bool) -> Thermal:
    places, distances = palette.intensity(rgb)
    values, origin = places.astype(np.float32), "8-bit grey" if palette is GREY else f"{palette.name} palette"
    if doubt and distances.max() > _FOREIGN:
        # A whole patch of a foreign colour, such as an alarm's, says nothing of intensity. A fringe along an edge does.
        foreign = cv2.morphologyEx((distances > _FOREIGN).view(np.uint8), cv2.MORPH_OPEN, np.ones((7, 7), np.uint8))
        if foreign.any():
            values[foreign > 0], origin = np.nan, f"{origin}, no data under foreign colours"
    return Thermal(values, origin=origin)


def _measured(pixels: np.ndarray, unit: str | None) -> Thermal:
    if pixels.dtype.kind != "f":
        return Thermal.from_array(pixels, unit, f"{8 * pixels.itemsize}-bit picture")
    values = np.where((pixels > -9999) & (pixels < 1e30), pixels, np.nan)  # mapping tools mark no data by such values
    return Thermal.from_array(values, unit, "float picture")
