"""A rig from points that the user has matched, for when the pictures alone do not tell."""

from __future__ import annotations

import csv
import re
from pathlib import Path

import cv2
import numpy as np

from mosaic_ir.errors import MosaicError
from mosaic_ir.formats.images import read_file
from mosaic_ir.formats.tables import split_rows, to_number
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
    way_out = f"Give a UTF-8 CSV file with the columns {', '.join(COLUMNS)}."
    try:
        rows = split_rows(read_file(path))
    except csv.Error as error:
        raise MosaicError(f"{path} is no table ({error}). {way_out}") from error
    named = [[_column(cell) for cell in cells] for _, cells in rows]
    top = max(range(len(rows)), key=lambda index: len(set(named[index]) & set(COLUMNS)), default=0)  # below any title
    header = named[top] if rows else []
    if wrong := [column for column in COLUMNS if header.count(column) != 1]:
        raise MosaicError(f"{path} has {'more than one' if wrong[0] in header else 'no'} column {wrong[0]}. {way_out}")
    lines, table, texts = [], [], []
    for (line, cells), names in zip(rows[top + 1 :], named[top + 1 :], strict=True):
        chosen = [[*cells, *[""] * len(header)][header.index(column)] for column in COLUMNS]
        numbers = [to_number(cell) for cell in chosen]
        if names == header or cells[0].startswith("#") or not any(re.search(r"\d", cell) for cell in chosen):
            continue  # a repeated header, or a remark
        if None in numbers or any(cells[len(header) :]):
            raise MosaicError(f"{path}, line {line}: {' | '.join(cells)!r} is not four numbers. {way_out}")
        lines.append(line)
        table.append(numbers)
        texts += [(line, cell) for cell in chosen]
    for mark in ".,":
        marked = [(line, cell) for line, cell in texts if mark in cell]
        if marked and all(re.fullmatch(r"[1-9][.,]\d{3}", cell) for _, cell in marked):
            line, cell = marked[0]
            raise MosaicError(f"{path}, line {line}: {cell} may be thousands or a fraction. Write it without {mark!r}.")
    return lines, np.array(table, float).reshape(-1, 4)


def _column(cell: str) -> str:
    """Such as rgb_x for "Visible X (px)"."""
    words = re.sub(r"\(.*\)|\[.*\]|[\W_]", "", cell.lower())
    parts = re.fullmatch(r"(?:(rgb|vis|visible)|ir|thermal)([xy])", words)
    return f"{'rgb' if parts[1] else 'ir'}_{parts[2]}" if parts else words
