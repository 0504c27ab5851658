"""Where every frame faces one way, overlaps cannot tell a ramp or a bowl over the site from a tilt of the frames."""

from __future__ import annotations

from collections.abc import Sequence

import cv2
import numpy as np

from mosaic_ir.geometry import pixel_grid, project, resizing
from mosaic_ir.mapping.camera import View
from mosaic_ir.mapping.shading import SAMPLES_HW, TERMS, THUMBNAIL_HW, Levelling, basis, robust_weights

FEWEST_STRIPS = 3.5  # so three turns, which a false bowl needs to show


def face_one_way(views: Sequence[View]) -> bool:
    headings = np.array([view.ground_from_ray for view in views])[:, :2, 0] @ [1, 1j]
    return bool(abs(headings.mean()) > 0.7)


def settled(found: Levelling, views: Sequence[View], thumbnails: Sequence[np.ndarray]) -> Levelling:
    """The levelling that fits the overlaps as well, and leaves neither on the map."""
    places = project(resizing(SAMPLES_HW, views[0].lens.size_hw), pixel_grid(SAMPLES_HW)).reshape(-1, 2)
    ground = np.array([view.to_ground(places) for view in views])
    ground -= ground.mean(axis=(0, 1))
    found = _without(found, _false_bowl(ground, found.drift))
    return _without(found, _false_ramp(ground, found, thumbnails))


def usual_tilt(thumbnails: Sequence[np.ndarray]) -> np.ndarray:
    """The median of the frames' slopes along x and y, as far as it stands out from what the scenes add."""
    smooth = np.array([cv2.GaussianBlur(each, (5, 5), 1) for each in thumbnails])  # rows of crops are lopsided
    rises = (np.gradient(smooth, axis=axis) * THUMBNAIL_HW[axis - 1] / 2 for axis in (2, 1))
    # Medians within a frame too, since the edge of a road or a roof is no slope.
    slopes = np.column_stack([np.ma.median(np.ma.masked_invalid(rise), axis=(1, 2)).filled(0) for rise in rises])
    usual = np.median(slopes, axis=0)
    # Neighbouring frames show much the same scene, so only about one in four counts.
    doubt = 1.86 * np.median(np.abs(slopes - usual), axis=0) / np.sqrt(len(slopes) / 4)
    return _beyond(usual, doubt)


def _false_bowl(ground: np.ndarray, drift: np.ndarray) -> np.ndarray:
    """A bowl along the strips that is no ground.

    A camera that flies forth and back without turning round is cooled from each side in turn. Its tilt then follows
    its place, which overlaps take for a bowl. No frame's own level shows that bowl, so the solved drift holds its
    opposite, with a kink at every turn that points the same way at both ends. The sensor's own kinks alternate.
    """
    steps = np.diff(ground.mean(axis=1), axis=0)
    way = np.linalg.eigh(steps.T @ steps)[1][:, -1]
    along = ground @ way
    places = along.mean(axis=1)
    strips = np.abs(steps @ way).sum() / (np.ptp(places) + 1e-9)
    if strips < FEWEST_STRIPS:
        return np.zeros_like(along)
    span = max(round(len(ground) / strips / 8), 1)
    series = np.column_stack([-drift, places**2, places])
    kinks = series[2 * span :] - 2 * series[span:-span] + series[: -2 * span]
    found, causes, weights = kinks[:, 0], kinks[:, 1:], np.ones(len(kinks))
    for _ in range(10):
        spread = np.linalg.pinv(causes.T @ (causes * weights[:, None]))
        depth, _ = shares = spread @ causes.T @ (weights * found)
        weights = robust_weights(misses := found - causes @ shares)
    doubt = 1.48 * np.median(np.abs(misses)) * np.sqrt(2 * span * spread[0, 0])  # neighbouring kinks share frames
    return _beyond(depth, doubt) * along**2


def _false_ramp(ground: np.ndarray, levelling: Levelling, thumbnails: Sequence[np.ndarray]) -> np.ndarray:
    """The slope that is left in the usual frame. It shows more clearly now that the frames' own tilts are off."""
    shading = levelling.shading(THUMBNAIL_HW)
    left = usual_tilt([each - shading - levelling.own(index, THUMBNAIL_HW) for index, each in enumerate(thumbnails)])
    per_metre = np.column_stack([_terms_of(ground[..., axis])[:, 1:3].mean(axis=0) for axis in range(2)])
    return ground @ np.linalg.solve(per_metre, left)


def _without(levelling: Levelling, surface: np.ndarray) -> Levelling:
    """Also taking off a surface over the ground, which is given at each frame's samples. Overlaps agree as before."""
    terms = _terms_of(surface)
    drift, shared = levelling.drift + terms[:, 0], terms[:, 1:].mean(axis=0)
    shading = levelling.terms + np.pad(shared, (0, len(TERMS) - len(shared)))
    return Levelling(drift - drift.mean(), shading, levelling.tilts + terms[:, 1:3] - shared[:2])


def _terms_of(surface: np.ndarray) -> np.ndarray:
    """(N, 6): in each frame, its level and the shading's first five terms."""
    terms = basis(pixel_grid(SAMPLES_HW).reshape(-1, 2), SAMPLES_HW)[:, :5]
    return np.linalg.lstsq(np.column_stack([np.ones(len(terms)), terms]), surface.T)[0].T


def _beyond(found: np.ndarray, doubt: np.ndarray) -> np.ndarray:
    """An estimate, as far as it stands out from its doubt."""
    return found * (1 - (doubt / np.maximum(np.abs(found), doubt + 1e-12)) ** 2)
