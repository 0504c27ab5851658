"""Where each view lies on the canvas."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np
from numpy.typing import ArrayLike

from mosaic_ir.errors import MosaicError, Problem
from mosaic_ir.geometry import SizeHW, corners, project, resizing, translation
from mosaic_ir.stitching.view import View

NOWHERE = -1e5  # where a point behind a camera lands in its view
MAX_CANVAS_PIXELS, MAX_CANVAS_SIDE = 100_000_000, 32_000


@dataclass(frozen=True)
class Cylinder:
    """An upright cylinder around the camera. It touches the canvas's plane at `centre_xy`."""

    radius: float  # in pixels
    centre_xy: tuple[float, float]

    def unroll(self, points: np.ndarray, near: np.ndarray) -> np.ndarray:
        """Homogeneous points (..., 3) of the plane on the canvas, on the same turn of the cylinder as `near`."""
        rays, middle = self._rays(points), self._rays(near)
        start = np.arctan2(middle[0], middle[2])
        angle = start + (np.arctan2(rays[..., 0], rays[..., 2]) - start + np.pi) % (2 * np.pi) - np.pi
        height = rays[..., 1] / np.hypot(rays[..., 0], rays[..., 2])
        return self.radius * np.stack([angle, height], axis=-1) + self.centre_xy

    def roll(self, canvas_xy: np.ndarray) -> np.ndarray:
        angle, height = np.moveaxis((canvas_xy - self.centre_xy) / self.radius, -1, 0)
        depth = np.cos(angle)[..., None]
        return np.concatenate([self.radius * np.stack([np.sin(angle), height], -1) + depth * self.centre_xy, depth], -1)

    def _rays(self, points: np.ndarray) -> np.ndarray:
        depth = points[..., 2:]
        return np.concatenate([points[..., :2] - depth * self.centre_xy, depth * self.radius], axis=-1)


@dataclass(frozen=True, eq=False)
class Placement:
    """One view on the canvas: a matrix, then the cylinder if there is one, then a local warp if there is one."""

    index: int  # among the views that were given
    name: str
    size_hw: SizeHW
    canvas_from_view: np.ndarray  # (3, 3); the sign counts: points in front of the camera have a positive third value
    cylinder: Cylinder | None = None
    warp: np.ndarray | None = None  # (rows, columns, 2) shifts in the view's pixels, on a mesh that spans the view

    def to_canvas(self, view_xy: ArrayLike) -> np.ndarray:
        points = target = np.asarray(view_xy, np.float64)
        for _ in range(0 if self.warp is None else 30):  # the warp is gentle, so this settles on its inverse
            points = target - self.shifts(points)
        if self.cylinder is None:
            return project(self.canvas_from_view, points)
        centre = corners(self.size_hw).mean(axis=0)
        return self.cylinder.unroll(*(_lifted(xy) @ self.canvas_from_view.T for xy in (points, centre)))

    def to_view(self, canvas_xy: ArrayLike) -> np.ndarray:
        points = np.asarray(canvas_xy, np.float64)
        lifted = self.cylinder.roll(points) if self.cylinder else _lifted(points)
        mapped = lifted @ np.linalg.inv(self.canvas_from_view).T
        ahead = mapped[..., 2:] > 0
        points = np.where(ahead, mapped[..., :2] / np.where(ahead, mapped[..., 2:], 1), NOWHERE)
        return points if self.warp is None else points + self.shifts(points)

    def shifted(self, x: float, y: float) -> Placement:
        if cylinder := self.cylinder:
            cylinder = replace(cylinder, centre_xy=(cylinder.centre_xy[0] + x, cylinder.centre_xy[1] + y))
        return replace(self, canvas_from_view=translation(x, y) @ self.canvas_from_view, cylinder=cylinder)

    def outline(self) -> np.ndarray:
        """The view's border as a polygon (N, 2) on the canvas."""
        ends = corners(self.size_hw)
        return self.to_canvas(np.linspace(ends, np.roll(ends, -1, axis=0), 16, False, axis=1).reshape(-1, 2))

    def shifts(self, view_xy: np.ndarray) -> np.ndarray:
        assert self.warp is not None
        last = np.array(self.warp.shape[1::-1]) - 1
        mesh = np.nan_to_num(project(resizing(self.size_hw, self.warp.shape[:2]), view_xy)).clip(0, last)
        rows = np.resize(mesh.astype(np.float32), (-(-mesh.size // 8192), 4096, 2))  # remap limits each side
        return cv2.remap(self.warp, rows, None, cv2.INTER_LINEAR).ravel()[: mesh.size].reshape(mesh.shape)


@dataclass(frozen=True, eq=False)
class Layout:
    """All that is needed to paint the same panorama again from new frames of the same cameras."""

    size_hw: SizeHW
    view_count: int  # dropped views included
    placements: tuple[Placement, ...]  # in the order of painting: each overlaps an earlier one
    owners: np.ndarray  # the seams: a small uint16 map of the canvas, 1 + the position in `placements`, 0 for none

    def cropped(self, window: tuple[slice, slice]) -> Layout:
        """The same views and seams on a part of the canvas."""
        rows, columns = window
        size_hw = rows.stop - rows.start, columns.stop - columns.start
        y, x = (
            (np.linspace(part.start, part.stop, 2 * max(1, round(length * cells / side)) + 1)[1::2] * cells / side)
            for part, length, cells, side in zip(window, size_hw, self.owners.shape, self.size_hw, strict=True)
        )
        placements = tuple(placement.shifted(-columns.start, -rows.start) for placement in self.placements)
        return Layout(size_hw, self.view_count, placements, self.owners[np.ix_(y.astype(int), x.astype(int))])

    def select(self, views: Sequence[View]) -> list[View]:
        """The views that have a place, in the order of painting. They must be like the first ones."""
        if len(views) != self.view_count:
            raise MosaicError(
                f"the layout is for {self.view_count} views, not {len(views)}. Give one for each camera, in its order."
            )
        for placement in self.placements:
            (height, width), view = placement.size_hw, views[placement.index]
            if view.size_hw != (height, width):
                raise MosaicError(
                    f"{view.name} is {view.size_hw[1]}x{view.size_hw[0]}, but its place in the layout is for "
                    f"{width}x{height}. Make a new layout from frames of this size."
                )
        return [views[placement.index] for placement in self.placements]

    def left_out(self, views: Sequence[View]) -> tuple[Problem, ...]:
        placed = {placement.index for placement in self.placements}
        names = [view.name for index, view in enumerate(views) if index not in placed]
        return tuple(Problem(name, "it was dropped when the layout was made. Make a new layout.") for name in names)


def check_canvas(height: float, width: float) -> None:
    if height * width > MAX_CANVAS_PIXELS or max(height, width) > MAX_CANVAS_SIDE:
        raise MosaicError(
            f"the panorama would have {width:.0f}x{height:.0f} pixels, over the limit of {MAX_CANVAS_PIXELS // 10**6} "
            f"megapixels and {MAX_CANVAS_SIDE} a side. Shrink the views, or stitch them in groups."
        )


def _lifted(points_xy: np.ndarray) -> np.ndarray:
    return np.concatenate([points_xy, np.ones_like(points_xy[..., :1])], axis=-1)
