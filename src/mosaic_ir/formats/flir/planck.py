"""From a FLIR sensor's counts to degrees: Planck's law, less what a window, the air and the surroundings add."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from mosaic_ir.formats.radiometry import KELVIN, water_vapour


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
    air_transmission: float  # 0 if it follows from the distance, the air and the humidity
    humidity: float  # 0 to 1


@np.errstate(all="ignore")
def to_celsius(counts: np.ndarray, camera: Calibration, scene: Scene) -> np.ndarray:
    """NaN where no temperature would give so few counts."""

    def counts_of(kelvin: float) -> float:
        return camera.r1 / (camera.r2 * (np.exp(np.divide(camera.b, kelvin)) - camera.f)) - camera.o

    # From the camera outwards, each layer passes a share of what lies behind it and fills the rest with its own glow.
    layers = (
        (scene.window_transmission, scene.window),
        (scene.air_transmission or _air_transmission(camera, scene), scene.air),
        (scene.emissivity, scene.reflected),
    )
    signal = counts.astype(np.float64)
    for share, kelvin in layers:
        if share != 1:
            signal = (signal - (1 - share) * counts_of(kelvin)) / (share if share > 0 else np.nan)
    kelvins = camera.b / np.log(camera.r1 / (camera.r2 * (signal + camera.o)) + camera.f)
    return np.where((kelvins > 0) & (kelvins < 1e4), kelvins - KELVIN, np.nan)


def _air_transmission(camera: Calibration, scene: Scene) -> float:
    water, path = np.sqrt(water_vapour(scene.air - KELVIN, scene.humidity)), np.sqrt(scene.distance)
    first, second = np.exp(
        -path * np.array([camera.alpha1 + camera.beta1 * water, camera.alpha2 + camera.beta2 * water])
    )
    return camera.x * first + (1 - camera.x) * second
