"""From a FLIR sensor's counts to degrees: Planck's law, less what surroundings, air and a window add."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

KELVIN = 273.15


class Calibration(NamedTuple):
    """The camera's constants, named as FLIR names them."""

    r1: float
    b: float
    f: float
    o: float
    r2: float
    alpha1: float
    alpha2: float
    beta1: float
    beta2: float
    x: float


class Scene(NamedTuple):
    """What the operator set. Temperatures are in kelvin."""

    emissivity: float
    distance: float  # metres
    reflected: float
    air: float
    window: float
    window_transmission: float
    humidity: float  # 0 to 1


@np.errstate(all="ignore")
def to_celsius(counts: np.ndarray, camera: Calibration, scene: Scene) -> np.ndarray:
    """float32 degrees; NaN where no temperature would give so few counts."""

    def counts_of(kelvin: float) -> float:
        return camera.r1 / (camera.r2 * (np.exp(np.divide(camera.b, kelvin)) - camera.f)) - camera.o

    air = _air_transmission(scene.distance / 2, camera, scene)  # the window is taken to stand halfway
    signal = counts.astype(np.float64)
    # Each layer passes a share of what lies behind it, and fills the rest with radiation of its own.
    layers = (air, scene.air), (scene.window_transmission, scene.window), (air, scene.air)
    for share, kelvin in (*layers, (scene.emissivity, scene.reflected)):
        if share != 1:
            signal = (signal - (1 - share) * counts_of(kelvin)) / share
    kelvins = camera.b / np.log(camera.r1 / (camera.r2 * (signal + camera.o)) + camera.f)
    return np.where((kelvins > 0) & (kelvins < 1e4), kelvins - KELVIN, np.nan).astype(np.float32)


def _air_transmission(metres: float, camera: Calibration, scene: Scene) -> float:
    saturation = np.exp(np.polyval([6.8455e-7, -2.7816e-4, 6.939e-2, 1.5587], scene.air - KELVIN))
    water, path = np.sqrt(scene.humidity * saturation), np.sqrt(metres)
    first, second = np.exp(
        -path * np.array([camera.alpha1 + camera.beta1 * water, camera.alpha2 + camera.beta2 * water])
    )
    return camera.x * first + (1 - camera.x) * second
