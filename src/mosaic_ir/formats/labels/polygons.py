"""Between an object's pixels and its outline."""

from __future__ import annotations

from collections.abc import Sequence

import cv2
import numpy as np
from numpy.typing import ArrayLike

from mosaic_ir.formats.labels.box import Polygon
from mosaic_ir.geometry import SizeHW

FINE = 4  # outlines are traced on pixels this much smaller, so that they run along the edges of the real ones
LEAST_PART = 0.1  # of the largest: a smaller part or hole is a speck, not worth a person's correction


def fill(outline: Sequence[Polygon], size_hw: SizeHW, scale_xy: ArrayLike = 1) -> np.ndarray:
    """(H, W) bool, as COCO draws it."""
    from faster_coco_eval.core import mask

    # The library walks along every edge, so a wild point would take long.
    parts = [(np.reshape(part, (-1, 2)) * scale_xy).clip(-max(size_hw), 2 * max(size_hw)) for part in outline]
    return mask.decode(mask.merge(mask.frPyObjects([part.ravel().tolist() for part in parts], *size_hw))) > 0


def trace(inside: np.ndarray, corner_xy: ArrayLike = 0, *, rough: bool = False) -> tuple[Polygon, ...]:
    """One polygon around the true pixels, or none. `rough` leaves few enough points to correct by hand.

    Tools take each polygon for an object, so parts and holes are joined by bridges of no width.
    """
    x, y, width, height = cv2.boundingRect(inside.astype(np.uint8))
    if not width:
        return ()
    fine = inside[y : y + height, x : x + width].astype(np.uint8).repeat(FINE, 0).repeat(FINE, 1)
    contours = sorted(cv2.findContours(fine, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)[0], key=cv2.contourArea)[::-1]
    if rough:
        slack = FINE * max(0.75, np.sqrt(inside.sum()) / 60)
        kept = [each for each in contours if cv2.contourArea(each) >= LEAST_PART * cv2.contourArea(contours[0])]
        contours = [simple if len(simple := cv2.approxPolyDP(each, slack, True)) > 3 else each for each in kept]
    joined, *others = (np.rint((each[:, 0] + 0.5) / FINE) for each in contours)
    for ring in others:
        near = np.linalg.norm(joined - ring.mean(axis=0), axis=1).argmin()
        ring = np.roll(ring, -np.linalg.norm(ring - joined[near], axis=1).argmin(), axis=0)
        joined = np.r_[joined[: near + 1], ring, ring[:1], joined[near:]]
    return (tuple((joined + np.add((x, y), corner_xy)).ravel().tolist()),)


def from_runs(counts: Sequence[int], shape: tuple[int, int]) -> np.ndarray:
    """The bool array whose rows, end to end, hold runs of these lengths. The first run is of False."""
    if min(counts, default=0) < 0 or sum(counts) != shape[0] * shape[1] or sum(counts) > 2**28:
        raise ValueError("a mask's runs do not fill its size")
    return (np.arange(len(counts)) % 2 > 0).repeat(counts).reshape(shape)
