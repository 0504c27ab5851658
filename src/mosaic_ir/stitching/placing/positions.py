"""Where the cameras' recorded positions say that views meet. It tells one window or solar module from the next."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from mosaic_ir.geometry import SizeHW
from mosaic_ir.stitching.placing.homography import similarity, unit_from_view
from mosaic_ir.stitching.view import View

Edge = tuple[int, int]  # two views (a, b), a < b

METRES_PER_DEGREE = 111_200
PARALLEL = np.cos(np.radians(12))  # views that look further apart than this are not compared
NEIGHBOURS = 12
# Lengths in a view are in half sides here.
LEAST_TOLERANCE = 0.35
DEPTH_TOLERANCE = 0.25  # of the shift, since not all of the scene is equally far away
WRONG_TURN = np.radians(30)


@dataclass(frozen=True)
class Expectation:
    """Of view b in view a. Shifts are complex numbers x + iy, between the views' centres."""

    shift: complex
    turn: float  # radians, clockwise
    tolerance: float

    @property
    def overlaps(self) -> bool:
        return abs(self.shift) < 2 + self.tolerance

    def admits(self, a_from_b: np.ndarray, a_hw: SizeHW, b_hw: SizeHW) -> bool:
        factor, shift = unit_similarity(a_from_b, a_hw, b_hw)
        if np.cos(np.angle(factor) - self.turn) < np.cos(WRONG_TURN):  # some gimbals misreport their heading
            return abs(abs(shift) - abs(self.shift)) < self.tolerance
        return abs(shift - self.shift) < self.tolerance


class Cameras:
    """The views that record both where they were taken and which way they looked."""

    def __init__(self, views: Sequence[View]) -> None:
        self._sizes = [view.size_hw for view in views]
        stated = {
            index: at
            for index, view in enumerate(views)
            if (at := view.capture.position) and at.yaw is not None and at.pitch is not None
        }
        relative = all(at.height is not None for at in stated.values())  # a barometer is steadier than the receiver
        self._places, self._axes = {}, {}
        for index, at in stated.items():
            origin = next(iter(stated.values()))
            east = ((at.longitude - origin.longitude + 180) % 360 - 180) * np.cos(np.radians(origin.latitude))
            level = METRES_PER_DEGREE * np.array([east, at.latitude - origin.latitude])
            self._places[index] = np.r_[level, (at.height if relative else at.altitude) or 0]
            self._axes[index] = _axes(at.yaw or 0, at.pitch or 0, at.roll or 0)

    def baseline(self, a: int, b: int) -> tuple[complex, float] | None:
        """How many metres b's camera is to the right of a's and below it, and its turn. None if they cannot say."""
        if a not in self._places or b not in self._places:
            return None
        a_from_b = self._axes[a] @ self._axes[b].T
        if a_from_b[2, 2] < PARALLEL:
            return None
        right, down, _ = self._axes[a] @ (self._places[b] - self._places[a])
        return complex(right, down), float(np.arctan2(a_from_b[1, 0], a_from_b[0, 0]))

    def neighbours(self) -> list[Edge]:
        """Each view with those taken nearest to it, the closest pairs first."""
        indices, places = list(self._places), np.array(list(self._places.values()))
        distances = {}
        for a, place in self._places.items():
            metres = np.linalg.norm(places - place, axis=1)
            for row in np.argsort(metres)[: NEIGHBOURS + 1]:
                if (b := indices[row]) != a and self.baseline(a, b):
                    distances[min(a, b), max(a, b)] = metres[row]
        return sorted(distances, key=distances.__getitem__)

    def fit(self, found: Mapping[Edge, np.ndarray]) -> PositionPrior | None:
        """The scale at which the positions explain these a_from_b. None if they do not, as with a poor receiver."""
        rows = [
            (baseline[0], unit_similarity(matrix, self._sizes[a], self._sizes[b])[1])
            for (a, b), matrix in found.items()
            if (baseline := self.baseline(a, b)) and baseline[0]
        ]
        if len(rows) < 3:
            return None
        metres, shifts = np.array(rows).T
        scale = float(np.median((shifts / metres).real))
        error = float(np.median(np.abs(shifts - scale * metres)))
        if not error < 0.5 * scale * np.median(np.abs(metres)):
            return None
        return PositionPrior(self, scale, max(LEAST_TOLERANCE, 3 * error))


@dataclass(frozen=True)
class PositionPrior:
    cameras: Cameras
    scale: float  # half sides to the metre
    tolerance: float

    def expect(self, a: int, b: int) -> Expectation | None:
        if (baseline := self.cameras.baseline(a, b)) is None:
            return None
        shift = self.scale * baseline[0]
        return Expectation(shift, baseline[1], self.tolerance + DEPTH_TOLERANCE * abs(shift))


def unit_similarity(a_from_b: np.ndarray, a_hw: SizeHW, b_hw: SizeHW) -> tuple[complex, complex]:
    """The factor and shift of z -> factor * z + shift, for complex points in half sides from the views' centres."""
    unit = unit_from_view(a_hw) @ similarity(a_from_b, b_hw) @ np.linalg.inv(unit_from_view(b_hw))
    return complex(*unit[:2, 0]), complex(*unit[:2, 2])


def _axes(yaw: float, pitch: float, roll: float) -> np.ndarray:
    """The picture's right, down and ahead, as rows of east, north and up."""
    yaw, pitch, roll = np.radians([yaw, pitch, roll])
    ahead = np.array([np.sin(yaw) * np.cos(pitch), np.cos(yaw) * np.cos(pitch), np.sin(pitch)])
    right = np.array([np.cos(yaw), -np.sin(yaw), 0])
    right = np.cos(roll) * right + np.sin(roll) * np.cross(ahead, right)
    return np.array([right, np.cross(ahead, right), ahead])
