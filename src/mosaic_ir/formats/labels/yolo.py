"""YOLO text files: one for each frame, with a line for each object."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np

from mosaic_ir.errors import MosaicError
from mosaic_ir.formats.labels.box import Box, rectangle
from mosaic_ir.formats.labels.text import read_text
from mosaic_ir.formats.writing import write_bytes
from mosaic_ir.geometry import SizeHW


def read_yolo(path: Path, classes: Sequence[str], keypoint_values: int = 0) -> list[Box]:
    """Lines of `class x y width height [score]`, or of `class` and a polygon, in shares of the frame.

    In a pose set, so many values of keypoints follow each box.
    """
    boxes = []
    for number, line in enumerate(read_text(path).splitlines(), 1):
        if words := line.partition("#")[0].split():
            try:
                boxes.append(_box([float(word) for word in words], classes, keypoint_values))
            except ValueError as error:
                way_out = "Write `class x y width height`, with the box's centre and size from 0 to 1"
                raise MosaicError(f"{path}, line {number}: {error}. {way_out}.") from error
    return boxes


def write_yolo(path: Path, boxes: Iterable[Box], classes: Sequence[str], size_hw: SizeHW, outlines: bool) -> None:
    """Boxes in pixels. Tools want one kind of line, so with `outlines` a plain box is written as its four corners."""
    lines = []
    for box in boxes:
        low, high = np.reshape(box.xyxy, (2, 2))
        points = np.array([(low + high) / 2, high - low])
        if outlines:
            points = np.reshape(max(box.outline, key=len), (-1, 2)) if box.outline else rectangle(*box.xyxy)
        shares = (points / size_hw[::-1]).clip(0, 1).ravel()
        lines.append(f"{classes.index(box.name)} {' '.join(f'{share:.6f}' for share in shares)}\n")
    write_bytes(path, "".join(lines).encode())


def _box(numbers: list[float], classes: Sequence[str], keypoint_values: int) -> Box:
    label, *values = numbers
    if not (label.is_integer() and 0 <= label < len(classes)):
        raise ValueError(f"class {label:g} is not one of the {len(classes)} named classes, which count from 0")
    if keypoint_values and len(values) - 4 not in (0, keypoint_values, keypoint_values + 1):
        raise ValueError(f"{len(numbers)} values are not a box with the keypoints of `kpt_shape`")
    if keypoint_values or _has_keypoints(values) or (len(values) == 5 and values[4] > 1 and values[4].is_integer()):
        values = values[:4]  # the last is a box with the number of its track
    if not all(-0.5 <= value <= 1.5 for value in values):  # boxes may stick out of the frame a little
        raise ValueError("the values are not shares of the frame")
    if len(values) in (4, 5):
        x, y, w, h, score = [*values, 1.0][:5]
        return Box(classes[int(label)], (x - w / 2, y - h / 2, x + w / 2, y + h / 2), relative=True, score=score)
    if len(values) < 6 or len(values) % 2:
        raise ValueError(f"{len(numbers)} values are neither a box nor a polygon")
    return Box.around(classes[int(label)], values, relative=True)


def _has_keypoints(values: list[float]) -> bool:
    """Triples of x, y and a visibility of 0, 1 or 2, where they cannot be the points of a polygon."""
    visibility = set(values[6::3])
    if len(values) % 3 != 1 or not visibility or not visibility <= {0, 1, 2}:
        return False
    return bool(len(values) % 2) or 2 in visibility or not any(values[4:])
