"""Where the map shows a finding. Relief moves a thing from frame to frame, and the map may show another frame of it."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np
from scipy.spatial import KDTree

from mosaic_ir.formats.geotiff import Grid, read_window
from mosaic_ir.geometry import pixel_grid
from mosaic_ir.mapping.camera import View
from mosaic_ir.mapping.sightings import RADIUS_95, Located

LEAST_LIKENESS = 0.4
_HALF_SIDES = 6, 32  # of the patch that is looked for, in map pixels
_SURROUNDINGS = 16  # around that patch
_REACHES = 4, 150  # of the search
_PAINTERS = 3  # the nearest cameras, of which one has painted a place
_SIGNS = {"hot": 1, "cold": -1}


def shown_at(file: Path, grid: Grid, views: Sequence[View], seen: Located, values: np.ndarray) -> np.ndarray | None:
    """The ground point at which the map looks as this frame's values do around a sighting. None if there is none."""
    core = int(np.clip(0.5 * seen.length / grid.pixel + 4, *_HALF_SIDES))
    half = core + _SURROUNDINGS
    reach = int(np.clip(RADIUS_95 * np.sqrt(2) * seen.scatter / grid.pixel, *_REACHES))
    middle = grid.to_pixels(seen.point)
    source = seen.view.to_pixels(grid.to_ground(middle + pixel_grid((2 * half + 1,) * 2) - half)).astype(np.float32)
    patch = cv2.remap(values, source, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    patch[seen.view.lens.margin(source) < -0.5] = np.nan
    corner = np.rint(middle).astype(int) - reach
    left, top = (corner - half).tolist()
    around = read_window(file, left, top, 2 * (reach + half) + 1)
    centres = around[half:-half, half:-half]

    # The thing alone would match any speck, and its surroundings alone may lie at another height.
    inner = (slice(_SURROUNDINGS, -_SURROUNDINGS),) * 2
    likeness = (_likeness(around[inner], patch[inner]) + _likeness(around, patch)) / 2
    places = pixel_grid(centres.shape)
    away = np.linalg.norm(places - reach, axis=-1) / reach
    # Of two things that look alike, the nearer is meant.
    scores = np.where(np.isfinite(centres) & (away <= 1), likeness - 0.2 * away**2, -1)
    alike = scores >= LEAST_LIKENESS
    alike[alike] = _is_parallax(grid.to_ground(corner + places[alike]), seen, views)
    if not alike.any():
        return None
    found = places[alike][scores[alike].argmax()]
    if sign := _SIGNS.get(seen.sighting.kind):
        near = np.linalg.norm(places - found, axis=-1) <= core / 3
        found = places[near][np.nanargmax(sign * centres[near])]
    return grid.to_ground(corner + found)


def _is_parallax(ground: np.ndarray, seen: Located, views: Sequence[View]) -> np.ndarray:
    """Whether relief can have moved a sighting to each point: only along the line to a camera that painted it."""
    nadirs = np.array([view.nadir for view in views])
    painters = KDTree(nadirs).query(ground, range(1, min(len(views), _PAINTERS) + 1))[1]
    flown, moved = (nadirs[painters] - seen.view.nadir) @ [1, 1j], (ground - seen.point)[:, None] @ [1, 1j]
    aside = np.where(flown == 0, np.abs(moved), np.abs((moved * np.exp(-1j * np.angle(flown))).imag))
    misfits = np.array([np.inf if view.misfit is None else view.misfit for view in (*views, seen.view)])
    allowed = 2 * RADIUS_95 * np.hypot(misfits[painters], misfits[-1]) + 2 * seen.view.metres_per_pixel
    return (aside <= allowed).any(axis=1)


def _likeness(picture: np.ndarray, patch: np.ndarray) -> np.ndarray:
    """For each place of the patch: 1 where shape and contrast agree, whatever the level. NaN is left out of both."""

    def parts(values: np.ndarray) -> list[np.ndarray]:
        known = np.isfinite(values)
        centred = np.where(known, values - (values[known].mean() if known.any() else 0), 0)
        return [(centred**power * known).astype(np.float32) for power in range(3)]

    ours, theirs = parts(picture), parts(patch)
    count, a, b, aa, bb, ab = (
        cv2.matchTemplate(ours[i], theirs[j], cv2.TM_CCORR) for i, j in [(0, 0), (1, 0), (0, 1), (2, 0), (0, 2), (1, 1)]
    )
    enough, count = count > theirs[0].sum() / 2, count.clip(1)
    return enough * 2 * (ab - a * b / count) / np.maximum(aa + bb - (a**2 + b**2) / count, 1e-6)
