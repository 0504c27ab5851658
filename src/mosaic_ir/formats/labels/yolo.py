"""YOLO text files: one for each frame, with a line for each object."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from mosaic_ir.errors import MosaicError
from mosaic_ir.formats.labels.box import Box
from mosaic_ir.formats.labels.text import read_text


def read_yolo(path: Path, classes: Sequence[str]) -> list[Box]:
    """Lines of `class x y width height [score]`, or of `class` and a polygon, in shares of the frame."""
    boxes = []
    for number, line in enumerate(read_text(path).splitlines(), 1):
        if words := line.partition("#")[0].split():
            try:
                boxes.append(_yolo_box([float(word) for word in words], classes))
            except ValueError as error:
                way_out = "Write `class x y width height`, with the box's centre and size from 0 to 1"
                raise MosaicError(f"{path}, line {number}: {error}. {way_out}.") from error
    return boxes


def _yolo_box(numbers: list[float], classes: Sequence[str]) -> Box:
    label, *values = numbers
    if not (label.is_integer() and 0 <= label < len(classes)):
        raise ValueError(f"class {label:g} is not one of the {len(classes)} named classes, which count from 0")
    if not all(-0.5 <= value <= 1.5 for value in values):  # boxes may stick out of the frame a little
        raise ValueError("the values are not shares of the frame")
    if len(values) in (4, 5):
        x, y, w, h, score = [*values, 1.0][:5]
        return Box(classes[int(label)], (x - w / 2, y - h / 2, x + w / 2, y + h / 2), relative=True, score=score)
    if len(values) < 6 or len(values) % 2:
        raise ValueError(f"{len(numbers)} values are neither a box nor a polygon")
    xs, ys = values[::2], values[1::2]
    return Box(classes[int(label)], (min(xs), min(ys), max(xs), max(ys)), relative=True)
