"""A rig from points that the user has matched, for when the pictures alone do not tell."""

from __future__ import annotations

import csv
from pathlib import Path

import cv2
import numpy as np

from mosaic_ir.errors import MosaicError
from mosaic_ir.geometry import SizeHW, project
from mosaic_ir.rig import Rig

COLUMNS = ("rgb_x", "rgb_y", "ir_x", "ir_y")
MIN_POINTS = 3  # two would fit a similarity whatever they were, so a slip could not show
MAX_MISS = 0.03  # of the thermal frame's longer side


def rig_from_points(path: Path, rgb_hw: SizeHW, thermal_hw: SizeHW) -> tuple[Rig, float]:
    """The plainest transform that fits, and the mean distance by which it misses, in thermal pixels."""
    lines, table = _read_points(path)
    outside = ~((table >= -0.5) & (table <= [*rgb_hw[::-1], *thermal_hw[::-1]])).all(axis=1)
    if outside.any():
        raise MosaicError(
            f"{path}, line {lines[outside.argmax()]}: a point lies outside its frame. Give pixels, x before y."
        )
    rgb_xy, thermal_xy = table[:, :2], table[:, 2:]
    if (
        len(table) < MIN_POINTS
        or min(np.ptp(thermal_xy, axis=0).max() / max(thermal_hw), np.ptp(rgb_xy, axis=0).max() / max(rgb_hw) * 5) < 0.1
    ):
        raise MosaicError(
            f"{path} has too few points, or they lie close together. Give {MIN_POINTS} or more, far apart."
        )

    def misses(matrix: np.ndarray) -> np.ndarray:
        return np.linalg.norm(project(matrix, rgb_xy) - thermal_xy, axis=1)

    matrix = _similarity(rgb_xy, thermal_xy)
    # A homography would also follow the slips of the hand, so it needs spare points and has to be much better.
    if len(table) >= 8 and misses(matrix).mean() > 1:
        freer = cv2.findHomography(rgb_xy, thermal_xy)[0]
        if freer is not None and misses(freer).mean() < misses(matrix).mean() / 2:
            matrix = freer
    missed = misses(matrix)
    if missed.max() > MAX_MISS * max(thermal_hw):
        raise MosaicError(
            f"{path}, line {lines[missed.argmax()]}: the points disagree, this one most, by {missed.max():.0f} thermal "
            "pixels. Correct it, or add more points."
        )
    return Rig(matrix, rgb_hw, thermal_hw, "points"), float(missed.mean())


def _similarity(src_xy: np.ndarray, dst_xy: np.ndarray) -> np.ndarray:
    """By least squares. In complex numbers, a similarity is a straight line."""
    turn, shift = np.polyfit(src_xy @ [1, 1j], dst_xy @ [1, 1j], 1)
    return np.array([[turn.real, -turn.imag, shift.real], [turn.imag, turn.real, shift.imag], [0, 0, 1]])


def _read_points(path: Path) -> tuple[list[int], np.ndarray]:
    way_out = f"Give a comma-separated UTF-8 file with the header {','.join(COLUMNS)} and numbers such as 12.5."
    try:
        with path.open(encoding="utf-8-sig", newline="") as file:
            rows = [(line, row) for line, row in enumerate(csv.reader(file), 1) if "".join(row).strip()]
    except (OSError, UnicodeError, csv.Error) as error:
        raise MosaicError(f"cannot read {path} ({error}). {way_out}") from error
    header = [cell.strip().lower() for cell in rows[0][1]] if rows else []
    if missing := [column for column in COLUMNS if column not in header]:
        raise MosaicError(f"{path} has no column {missing[0]} in its first line. {way_out}")
    table = []
    for line, row in rows[1:]:
        try:
            if "".join(row[len(header) :]).strip():
                raise ValueError("more cells than the header")
            table.append([float(row[header.index(column)]) for column in COLUMNS])
        except (ValueError, IndexError) as error:
            raise MosaicError(f"{path}, line {line}: {','.join(row)!r} is not four numbers. {way_out}") from error
    return [line for line, _ in rows[1:]], np.reshape(table, (-1, 4))
