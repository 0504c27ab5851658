"""Generated scenes, and views of them whose places are known exactly."""

import cv2
import numpy as np

from mosaic_ir.geometry import corners, project, translation
from mosaic_ir.pair import Pair
from mosaic_ir.thermal import Thermal

SIZE_HW = (216, 288)


def texture(rng, size_hw):
    """Blotches of many sizes, from about 0 to 1."""
    layers = (rng.normal(size=(size_hw[0] // step, size_hw[1] // step)) for step in (4, 9, 24))
    return 0.5 + 0.1 * sum(cv2.resize(layer, size_hw[::-1], interpolation=cv2.INTER_CUBIC) for layer in layers)


def scene(seed, size_hw=(320, 560)):
    """Visible (0 to 255) and thermal (Celsius) bands that share no detail."""
    rng = np.random.default_rng(seed)
    rgb = texture(rng, size_hw)[..., None] * [200, 180, 150]
    return rgb.astype(np.float32), (10 + 10 * texture(rng, size_hw)).astype(np.float32)


def pose(x, y, angle=0, scale=1):
    """scene_from_view."""
    return translation(x, y) @ np.vstack([cv2.getRotationMatrix2D((144, 108), angle, scale), [0, 0, 1]])


def shoot(bands, scene_from_view, name="view", gain=1, drift=0):
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    rgb, heat = (cv2.warpPerspective(band, scene_from_view, SIZE_HW[::-1], flags=flags) for band in bands)
    return Pair(picture(rgb * gain), Thermal(heat + drift, "celsius"), name=name)


def picture(values):
    return values.round().clip(0, 255).astype(np.uint8)


def sweep(seed, angles, focal):
    """Visible views of a camera that pans to these degrees."""
    around = texture(np.random.default_rng(seed), (300, round(2 * np.pi * focal))).astype(np.float32)
    y, x = np.indices(SIZE_HW, np.float32) - (np.float32(SIZE_HW)[:, None, None] - 1) / 2
    views = []
    for angle in np.radians(angles).tolist():
        columns, rows = focal * (np.arctan2(x, focal) + angle), 150 + focal * y / np.hypot(x, focal)
        grey = cv2.remap(around, columns, rows, cv2.INTER_LINEAR, borderMode=cv2.BORDER_WRAP)
        views.append(Pair(picture(grey[..., None] * [200, 200, 200])))
    return views


def corner_error(panorama, poses, a=0, b=1):
    found = np.linalg.inv(panorama.canvas_from_view[a]) @ panorama.canvas_from_view[b]
    points = corners(SIZE_HW)
    return np.linalg.norm(project(found, points) - project(np.linalg.inv(poses[a]) @ poses[b], points), axis=1).mean()
