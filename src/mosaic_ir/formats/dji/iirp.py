"""The `iirp` encoding: each count is a black body's temperature, and the file has a table of the air's transmission.

The Mavic 2 Enterprise Advanced (M2EA) has the same, without the tag.
The constants are fitted to what DJI's SDK answers; docs/temperatures.md has the method and the errors.
"""

from __future__ import annotations

import struct
from functools import partial
from typing import NamedTuple

import numpy as np

from mosaic_ir.formats.dji.formula import FITTED, Formula, Settings, UnknownVariantError, behind, require
from mosaic_ir.formats.dji.rjpeg import RJpeg
from mosaic_ir.formats.radiometry import KELVIN, water_vapour

# The table's columns, in metres, and its rows: the object's temperature.
_NEAR = np.r_[0.25:1.2:20j, 1.3:2:8j, 2.2:4:10j, 4.5:8:8j, 9:14:6j, 16:30:8j, 35:50:4j]
_FAR = np.r_[_NEAR, 60:100:5j, 120:480:19j]
_EVEN_ROWS = KELVIN + np.r_[-25:1350:56j]
_UNEVEN_ROWS = KELVIN + np.r_[-25:550:24j, 600:1600:21j]
_HEADER_WORDS, _WHOLE, _BLANK = 128, 1 << 14, 0xFFFF
_TABLE_WATER = water_vapour(25, 0.45)  # the air that the table holds for
# The M2EA's transmission, from files that have their table. Early firmware left the table blank.
_M2EA_METRES, _M2EA_TRANSMISSION = (1, 2, 3, 4, 5), (0.928, 0.886, 0.851, 0.83, 0.825)


class _Generation(NamedTuple):
    """How a generation of cameras treats the air."""

    columns: np.ndarray
    rows: np.ndarray
    furthest: float  # metres that can be set
    # How water vapour moves the table's transmission:
    weight: float
    reach: float  # metres beyond which it does so no more
    wettest: float  # the logarithm of the most water that counts, over the table's
    newer: bool = False  # it has an air temperature of its own, and follows Planck's law for emissivity


_OLDER = _Generation(_NEAR, _EVEN_ROWS, 25, 1, 25, 0.744)  # M2EA, H20N, M30T, M3T, M3TD
_OLDER_WIDE = _OLDER._replace(columns=_FAR, rows=_UNEVEN_ROWS[:42])  # some H20N files
_H30T = _Generation(_FAR, _UNEVEN_ROWS, 300, 0.301, 10, 1.03, newer=True)
_M4T = _H30T._replace(weight=0.6)
_NEWER = {(1, 3, 1, 2, 0, 0, 1, 1): _M4T, (1, 3, 1, 3, 0, 0, 1, 1): _H30T}  # by the switches in the table's header
_DRIEST = -0.577
_CHECKED_FIRMWARE = {(0, 2, 0), (0, 3, 0)}


def iirp_formula(file: RJpeg) -> Formula:
    air, distance, emissivity, humidity, reflected = struct.unpack_from("<5f", file.settings)
    words = np.frombuffer(file.calibration, "<u2", len(file.calibration) // 2)
    is_m2ea, accuracy = file.encoding == "m2ea", FITTED
    require(is_m2ea or struct.unpack_from("BBxB", file.settings, 121) in _CHECKED_FIRMWARE)
    require(distance >= _NEAR[0])
    if is_m2ea and (words[: _HEADER_WORDS + len(_NEAR)] == _BLANK).all():
        camera, table = _OLDER, np.tile(np.interp(_NEAR, _M2EA_METRES, _M2EA_TRANSMISSION), (2, 1))
        accuracy = "approximate: this file lacks its table of the air's transmission, so a typical one stands in"
    elif words[2] == words[3] == _BLANK:
        camera = _generation(words)
        table = _table(words[_HEADER_WORDS:], camera)
    else:
        camera, table = _OLDER, _table(words, _OLDER)
    recorded = Settings(emissivity, reflected, distance, 100 * humidity, air)
    ranges = {
        "emissivity": (0.1, 1),
        "reflected": (-40, 100),
        "distance": (1, camera.furthest),
        "humidity": (1, 100),
        "air": (-40, 80),
    }
    return Formula(partial(_to_celsius, table, camera), recorded, ranges, accuracy, one_ambient=not camera.newer)


def _generation(header: np.ndarray) -> _Generation:
    version, switches = int(header[1]), tuple(header[4:12].tolist())
    if version < 256:
        return _OLDER if version < 64 else _OLDER_WIDE
    if version == 281 and switches == (1, 3, 0, 1, 0, 0, 1, 1):
        return _H30T
    if 300 <= version < 512 and switches in _NEWER:
        return _NEWER[switches]
    raise UnknownVariantError


def _table(words: np.ndarray, camera: _Generation) -> np.ndarray:
    """The leading rows that hold transmissions, which start at 1. The M2EA fills only those that it can reach."""
    table = words[: len(camera.rows) * len(camera.columns)].reshape(len(camera.rows), -1) / _WHOLE
    rows = np.cumprod((table[:, 0] == 1) & ((table > 0.1) & (table <= 1)).all(axis=1)).sum()
    require(rows >= 24)
    return table[:rows]


@np.errstate(all="ignore")
def _to_celsius(table: np.ndarray, camera: _Generation, counts: np.ndarray, settings: Settings) -> np.ndarray:
    seen = (counts >> 2) / 16
    reflected = settings.reflected + KELVIN
    ambient = reflected if settings.air is None else settings.air + KELVIN
    emissivity = settings.emissivity * (_planck_factor(seen, settings.emissivity) if camera.newer else 1)
    column = np.array([np.interp(settings.distance, camera.columns, row) for row in table])
    rows = camera.rows[: len(column)]
    water = np.log(water_vapour(ambient - KELVIN, settings.humidity / 100) / _TABLE_WATER)
    path = np.log(np.clip(settings.distance, 1, camera.reach))
    excess = camera.weight * np.clip(water, _DRIEST, camera.wettest) * path

    def corrected(transmission: np.ndarray) -> np.ndarray:
        return behind(behind(seen, transmission, ambient), emissivity, reflected)

    rough = corrected(_along(rows, column, seen))  # the transmission depends on the temperature that is sought
    return corrected(_along(rows, column, rough) * np.exp(-excess * _absorption(rough - KELVIN))) - KELVIN


def _along(rows: np.ndarray, column: np.ndarray, kelvin: np.ndarray) -> np.ndarray:
    """Interpolated, and carried on in a straight line below the first row."""
    slope = (column[1] - column[0]) / (rows[1] - rows[0])
    return np.interp(kelvin, rows, column) + slope * np.minimum(kelvin - rows[0], 0)


def _absorption(celsius: np.ndarray) -> np.ndarray:
    """How much water vapour dims an object, by the object's temperature."""
    warm = np.polyval([-0.008727, 0.040981, -0.085184, 0.105124, -0.001087], celsius / 100)
    hot = np.polyval([0.000439, -0.000998, 0.005495, 0.050659], celsius / 100)
    return np.select([celsius <= 0, celsius <= 137], [0, warm], hot)


def _planck_factor(seen: np.ndarray, emissivity: float) -> np.ndarray:
    """Newer cameras scale the emissivity, so that the T^4 law gives what Planck's would in the sensor's band."""
    constant, surroundings, emissivity = 1486, 268.1, max(emissivity, 0.8)
    radiance = (1 / np.expm1(constant / seen) - (1 - emissivity) / np.expm1(constant / surroundings)) / emissivity
    true = constant / np.log1p(1 / radiance)
    return (seen**4 - surroundings**4) / (true**4 - surroundings**4) / emissivity
