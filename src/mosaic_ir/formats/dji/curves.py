"""The encodings whose files carry a curve from signal to degrees: the H20T's, the XT S's and `girp`.

The signal is a gain times the count, plus an offset. Both follow from the calibration and the camera's own
temperatures, in ways found from what DJI's SDK answers; docs/temperatures.md has the method and the errors.
Fields that are the same in every sample and change the SDK's answer must have those values.
"""

from __future__ import annotations

import struct
from collections.abc import Callable
from math import floor

import numpy as np

from mosaic_ir.formats.dji.formula import Formula, Ranges, Settings, behind, require
from mosaic_ir.formats.dji.rjpeg import RJpeg
from mosaic_ir.formats.radiometry import KELVIN

_Signal = Callable[[np.ndarray, Settings], np.ndarray]
_Surface = Callable[[Settings], tuple[float, float]]

_CURVE_POINTS = 1 << 14
_RANGES = {"emissivity": (0.1, 1), "reflected": (-40, 500), "distance": (1, 25), "humidity": (20, 100)}
_DEFAULTS = Settings(emissivity=1, reflected=23, distance=5, humidity=70)  # the SDK's, for every H20T and XT S file
_EARLY_GIRP, _LATER_GIRP = (0, 53.5, 82.9), (0, 53.5, 84.4)
_EARLY_TO_LATER = (  # signal and kelvin, from a file of each kind
    (5320, 5900, 6500, 7100, 7750, 9100, 9700, 10300, 11000, 11650, 12350, 12580),
    (0, 1, 1.45, 1.1, 0, -0.7, -1.35, -1.55, -1.05, 0, 2.2, 0),
)


def h20t_formula(file: RJpeg) -> Formula:
    curve = _Curve(file.calibration)
    shutter_drift, square, linear, sensitivity, low, high = struct.unpack_from("<3f4x3f", file.settings, 36)
    far_square, far_linear, percent, offset, calibrated_at = struct.unpack_from("<2i3h", file.settings, 76)
    # Three thermometers in the camera, as degrees above their temperature at calibration.
    then, shutter, now = np.array(struct.unpack_from("<f24x2f", file.settings, 136)) - calibrated_at / 10
    (shutter_count,) = struct.unpack_from("<H", file.settings, 326)
    require((far_square, far_linear, percent, offset) == (21, -945, 100, 0) and sensitivity > 0)
    drift = square * (now**2 - then**2) + linear * (now - then) - shutter_drift * shutter + high - low
    at_shutter = curve.signal_at(shutter + calibrated_at / 10) + drift / 4

    def signal(counts: np.ndarray, settings: Settings) -> np.ndarray:
        short = 50 - floor(settings.distance)
        air = (1 + (far_square * short**2 + far_linear * short) / 1e5) * (1 + (floor(settings.humidity) - 70) / 448)
        return (sensitivity / 316 * (counts - shutter_count) + at_shutter) / air

    return curve.formula(signal, _surface, _DEFAULTS, _RANGES)


def xts_formula(file: RJpeg) -> Formula:
    curve = _Curve(file.calibration)

    def field(offset: int, scale: float = 1) -> float:
        return struct.unpack_from("<h", file.settings, offset)[0] / scale

    require(not any(map(field, (1188, 1196, 1200, 1202, 1210, 1240, 1242))) and field(1186) > 0)
    shutter = field(1244, 100)
    warming, above_calibration = shutter - field(1224, 100), shutter - field(1258, 100)
    zero_count = (
        field(1234)
        - field(1214)
        + field(1190) * (field(1224, 100) - field(1228, 100))
        + field(1254, 10_000) * warming * (field(1236) + field(1238, 10) * above_calibration)
        - (field(1192) * shutter**2 + field(1194) * shutter) / 1000
        - 35.2 * max(warming, 0)
    )
    at_shutter = curve.signal_at(field(1244) // 10 / 10) + field(1256) + 3  # the 3 is what the SDK's rounding adds

    def signal(counts: np.ndarray, settings: Settings) -> np.ndarray:
        return (field(1186, 100) * (counts - zero_count) + at_shutter) * _dryness(settings)

    # In the SDK, distance changes nothing for this camera, and reflected temperatures over 100 go wrong.
    ranges = {"emissivity": (0.1, 1), "reflected": (-40, 100), "humidity": (20, 100)}
    return curve.formula(signal, _coarse_surface, _DEFAULTS, ranges)


def girp_formula(file: RJpeg) -> Formula:
    curve = _Curve(file.calibration)
    # The SDK has a curve of its own for these files: the one that later firmware writes.
    landmarks = tuple(curve.celsius[[3000, 5000, 6656]].tolist())
    require(landmarks in (_EARLY_GIRP, _LATER_GIRP))
    if landmarks == _EARLY_GIRP:
        curve.celsius += np.interp(np.arange(_CURVE_POINTS), *_EARLY_TO_LATER)
    humidity, decimetres, emissivity, reflected = struct.unpack_from("<4x4h", file.settings)
    gain_square, gain_linear, gain, square, linear, constant = struct.unpack_from("<2ih2ih", file.settings, 240)
    sensitivity, zero, at_shutter = struct.unpack_from("<hih", file.settings, 260)
    require(file.settings[22:24] == file.settings[36:38] == b"\0\0" and gain_square == 36 and sensitivity > 0)

    def signal(counts: np.ndarray, settings: Settings) -> np.ndarray:
        beyond = floor(settings.distance) - 5
        air = (gain / 1e3 + gain_linear / 1e6 * beyond + gain_square / 1e5 * beyond**2) * _dryness(settings)
        offset = at_shutter + constant + linear / 1e3 * beyond + square / 1e2 * beyond**2
        return air * (sensitivity / 8192 * counts + zero) + offset

    require(10 <= decimetres <= 250)
    recorded = Settings(emissivity / 100, reflected / 10, decimetres / 10, humidity)
    ranges = {**_RANGES, "emissivity": (0.5, 1)}  # the SDK takes anything lower for 0.5
    return curve.formula(signal, _coarse_surface, recorded, ranges)


class _Curve:
    def __init__(self, data: bytes) -> None:
        self.celsius = np.frombuffer(data, "<i2", _CURVE_POINTS) / 10
        require(len(data) == 2 * _CURVE_POINTS and (np.diff(self.celsius) >= 0).all() and np.ptp(self.celsius) > 100)

    def signal_at(self, celsius: float) -> float:
        return float(np.searchsorted(self.celsius, round(float(celsius), 1)))

    def formula(self, signal: _Signal, surface: _Surface, recorded: Settings, ranges: Ranges) -> Formula:
        @np.errstate(all="ignore")
        def to_celsius(counts: np.ndarray, settings: Settings) -> np.ndarray:
            seen = np.interp(signal(counts, settings), np.arange(_CURVE_POINTS), self.celsius) + KELVIN
            emissivity, reflected = surface(settings)
            return behind(seen, emissivity, reflected + KELVIN) - KELVIN

        return Formula(to_celsius, recorded, ranges)


def _surface(settings: Settings) -> tuple[float, float]:
    """Emissivity and reflected temperature as the SDK takes them: cut to whole percent, in single precision."""
    return int(np.float32(settings.emissivity) * 100) / 100, settings.reflected


def _coarse_surface(settings: Settings) -> tuple[float, float]:
    """For the XT S and `girp` it adds one percent, and takes anything near its default of 23 degrees for 23."""
    emissivity, reflected = _surface(settings)
    return min(emissivity + 0.01, 1), 23 if 21 <= reflected <= 25 else reflected


def _dryness(settings: Settings) -> float:
    return 1 - (settings.humidity - 60) / 5000
