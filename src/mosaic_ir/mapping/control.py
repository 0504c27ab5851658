"""Surveyed points, as the user lists them: one row for each sighting in a frame."""

from __future__ import annotations

import csv
import math
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from mosaic_ir.errors import MosaicError
from mosaic_ir.mapping.adjustment import Adjustment, Marks
from mosaic_ir.mapping.camera import View
from mosaic_ir.mapping.frames import FlightFrame, frames_called
from mosaic_ir.mapping.matching import Link
from mosaic_ir.mapping.placing import placed_views

COLUMNS = ("frame", "x", "y", "longitude", "latitude")
FARTHEST = 50.0  # metres; no receiver is off by more
_OTHER_NAMES = {"image": "frame", "file": "frame", "lon": "longitude", "long": "longitude", "lat": "latitude"}
_WAY_OUT = f"Give a UTF-8 CSV file with the columns {','.join(COLUMNS)}, in pixels and decimal degrees."


@dataclass(frozen=True)
class ControlPoint:
    file: str  # its name alone, for messages
    line: int
    frame: str
    xy: tuple[float, float]  # in the thermal band's own pixels
    longitude_latitude: tuple[float, float]

    @property
    def where(self) -> str:
        return f"{self.file}, line {self.line}"


def read_control(path: Path) -> list[ControlPoint]:
    try:
        lines = path.read_text(encoding="utf-8-sig").split("\n")
        for delimiter in ",;\t":
            rows = [
                [cell.strip() for cell in row] for row in csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
            ]
            for start, row in enumerate(rows):
                header = [_OTHER_NAMES.get(cell.lower(), cell.lower()) for cell in row]
                if all(header.count(column) == 1 for column in COLUMNS):
                    below = [(line, row) for line, row in enumerate(rows, 1) if line > start + 1 and any(row)]
                    if not below:
                        raise MosaicError(f"{path} lists no point below its header. {_WAY_OUT}")
                    return [_point(path.name, line, header, row) for line, row in below]
    except OSError as error:
        raise MosaicError(f"cannot read {path}: {error.strerror}. Check the path.") from error
    except (UnicodeError, csv.Error) as error:
        raise MosaicError(f"{path} is not UTF-8 text. {_WAY_OUT}") from error
    raise MosaicError(f"{path} has no header that names each of these columns once. {_WAY_OUT}")


def _point(file: str, line: int, header: list[str], row: list[str]) -> ControlPoint:
    cells = dict(zip(header, row, strict=False))
    if any(row[len(header) :]):
        raise MosaicError(f"{file}, line {line} has more cells than the header. Write decimals with a point.")
    numbers = []
    for column, limit in zip(COLUMNS[1:], (math.inf, math.inf, 180, 90), strict=True):
        cell = cells.get(column, "")
        if not re.fullmatch(r"[-+]?\d*[.,]?\d+([eE][-+]?\d+)?", cell) or abs(float(cell.replace(",", "."))) > limit:
            raise MosaicError(f"{file}, line {line}: {cell!r} is no {column}. {_WAY_OUT}")
        numbers.append(float(cell.replace(",", ".")))
    x, y, longitude, latitude = numbers
    return ControlPoint(file, line, cells.get("frame", ""), (x, y), (longitude, latitude))


def by_frame(points: Sequence[ControlPoint], frames: Sequence[FlightFrame]) -> dict[str, list[ControlPoint]]:
    """Points in frames that the survey does not hold are passed over, since one list may serve several flights."""
    sizes = {frame.name: frame.size_hw for frame in frames}
    found = defaultdict(list)
    for point in points:
        names = frames_called(point.frame, sizes)
        if len(names) > 1:
            raise MosaicError(f"{point.where}: {point.frame} could be {names[0]} or {names[1]}. Add its folder.")
        for name in names:
            (height, width), (x, y) = sizes[name], point.xy
            if not (-0.5 <= x <= width and -0.5 <= y <= height):
                raise MosaicError(f"{point.where}: the point lies outside the thermal band's {width}x{height} pixels.")
            found[name].append(point)
    return found


def hold_to_control(
    adjustment: Adjustment, links: Sequence[Link], points: Sequence[tuple[int, ControlPoint]]
) -> tuple[list[View], str]:
    """The views, once the flight is moved onto the points that these frames saw, and a note on how well that went."""
    zone = adjustment.recorded[0].zone
    marks = Marks(
        np.array([index for index, _ in points]),
        np.array([point.xy for _, point in points]),
        zone.to_metres([point.longitude_latitude for _, point in points]),
    )

    def misses() -> np.ndarray:
        views = adjustment.views()
        return marks.ground - [views[index].to_ground(xy) for index, xy in zip(marks.frames, marks.xy, strict=True)]

    before = misses()
    for (_, point), distance in zip(points, np.linalg.norm(before, axis=1), strict=True):
        if not distance < FARTHEST:
            raise MosaicError(
                f"{point.where}: the point lies over {FARTHEST:.0f} m from where its frame looks. Check that longitude "
                "and latitude are not swapped, then run the same command with --resume."
            )
    shift = np.median(before, axis=0)
    spread = np.linalg.norm(before - shift, axis=1)
    held = [view.misfit is not None for view in placed_views(adjustment, links)]
    wrong = spread > max(1.5 if all(held[index] for index in marks.frames) else 5, 5 * np.median(spread))
    if len(points) == 2 and spread.max() > 2.5:
        raise MosaicError(
            f"{points[0][1].where} and line {points[1][1].line} disagree by {2 * spread.max():.0f} m. "
            "Correct one or add a third, then run the same command with --resume."
        )
    adjustment.release_bias(shift)
    adjustment.solve(links, (10, 5, 3, 3), Marks(marks.frames[~wrong], marks.xy[~wrong], marks.ground[~wrong]))
    left = np.sqrt(np.mean(misses()[~wrong] ** 2) * 2)
    # The fit flatters itself. How well the map agreed with the points before it saw them does not.
    places = len(np.unique(marks.ground[~wrong], axis=0))
    bias = max(float(np.sqrt(np.mean(spread[~wrong] ** 2) / 2)), 0.1 if places >= 3 else 0.4)
    note = f"{places} control point(s) moved the map by {np.hypot(*shift):.1f} m. It misses them by {left:.2f} m."
    for index in np.flatnonzero(wrong).tolist():
        note += f" {points[index][1].where} is {spread[index]:.1f} m from the others and was not used."
    return [replace(view, bias=min(bias, view.bias)) for view in placed_views(adjustment, links)], note
