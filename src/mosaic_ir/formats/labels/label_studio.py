"""Label Studio's own JSON: a list of tasks, whose shapes are in percent of the picture."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from urllib.parse import quote, unquote
from xml.etree import ElementTree

import numpy as np
from pydantic import AliasChoices, BaseModel, Field, FiniteFloat

from mosaic_ir.errors import MosaicError
from mosaic_ir.formats.labels.box import Box, FrameLabels, Labelling, ellipse, rectangle, stated_size, turned
from mosaic_ir.formats.labels.text import read_json
from mosaic_ir.formats.writing import write_bytes

_KINDS = ("rectangle", "polygon", "ellipse")
_LOCAL_FILE = "/data/local-files/?d="


class _Value(BaseModel):
    labels: list[str] = Field([], validation_alias=AliasChoices(*(f"{kind}labels" for kind in _KINDS), "labels"))
    points: list[tuple[FiniteFloat, FiniteFloat]] = []
    x: FiniteFloat = 0
    y: FiniteFloat = 0
    width: FiniteFloat = 0
    height: FiniteFloat = 0
    radius_x: FiniteFloat = Field(0, alias="radiusX")
    radius_y: FiniteFloat = Field(0, alias="radiusY")
    rotation: FiniteFloat = 0


class _Result(BaseModel):
    id: str | int | None = None
    type: str
    value: _Value = _Value.model_validate({})
    original_width: FiniteFloat | None = None
    original_height: FiniteFloat | None = None


class _Annotation(BaseModel):
    result: list[_Result]
    was_cancelled: bool = False
    ground_truth: bool = False


class _Task(BaseModel):
    data: dict[str, object]
    annotations: list[_Annotation] = []


def read_label_studio(path: Path) -> Labelling:
    """Of a task's annotations, the ground truth counts, or else the last. Predictions and skipped tasks do not."""
    found = Labelling({})
    for index, task in enumerate(read_json(path, list[_Task], "Label Studio")):
        if done := sorted((each for each in task.annotations if not each.was_cancelled), key=lambda a: a.ground_truth):
            address = str(task.data.get("image") or next(iter(task.data.values()), ""))
            try:
                name = unquote(address.removeprefix(_LOCAL_FILE).partition("?")[0])
                found.frames[name] = _frame(done[-1].result, found.passed_over)
            except ValueError as error:
                raise MosaicError(f"{path}, task {index}: {error}. Mend it or export it again.") from error
    return found


def write_label_studio(path: Path, frames: Mapping[str, FrameLabels], classes: Sequence[str], model: str) -> None:
    """Tasks with the boxes as predictions, by each picture's path below the document root. Beside them, as .xml,
    goes the labelling interface that they fit."""
    tasks = [
        {
            "data": {"image": _LOCAL_FILE + quote(name)},
            "predictions": [{"model_version": model, "result": [_result(box, frame) for box in frame.boxes]}],
        }
        for name, frame in frames.items()
    ]
    write_bytes(path, json.dumps(tasks).encode())
    view = ElementTree.Element("View")
    ElementTree.SubElement(view, "Image", name="image", value="$image", zoomControl="true")
    outlined = any(box.outline for frame in frames.values() for box in frame.boxes)
    for kind in _KINDS[: 1 + outlined]:
        control = ElementTree.SubElement(view, f"{kind.title()}Labels", name=kind, toName="image")
        for name in classes:
            ElementTree.SubElement(control, "Label", value=name)
    ElementTree.indent(view)
    write_bytes(path.with_suffix(".xml"), ElementTree.tostring(view, "utf-8"))


def _frame(results: Sequence[_Result], passed_over: list[str]) -> FrameLabels:
    # Where the interface has one control for shapes and another for classes, two results share an id.
    named = {result.id: result.value.labels for result in results if result.type == "labels"}
    boxes, size_hw = [], None
    for result in (result for result in results if result.type != "labels"):
        kind, names = result.type.removesuffix("labels"), result.value.labels or named.get(result.id)
        if kind not in _KINDS or not names:
            passed_over.append(kind)
        elif size_hw := stated_size(result.original_height, result.original_width):
            boxes.append(Box.around(names[0], _points(kind, result.value, np.array(size_hw[::-1]) / 100)))
        else:
            raise ValueError("a shape does not state its picture's size")
    return FrameLabels(boxes, size_hw)


def _points(kind: str, value: _Value, scale_xy: np.ndarray) -> np.ndarray:
    if kind == "polygon":
        return np.reshape(value.points, (-1, 2)) * scale_xy
    x, y = value.x, value.y  # a rectangle's top left corner, or an ellipse's centre. Each turns about that
    box, oval = rectangle(x, y, x + value.width, y + value.height), ellipse((x, y), (value.radius_x, value.radius_y))
    return turned((box if kind == "rectangle" else oval) * scale_xy, value.rotation, scale_xy * (x, y))


def _result(box: Box, frame: FrameLabels) -> dict[str, object]:
    assert frame.size_hw
    height, width = frame.size_hw
    points = 100 * np.reshape(max(box.outline, key=len) if box.outline else box.xyxy, (-1, 2)) / (width, height)
    if box.outline:
        kind, value = "polygon", {"points": points.round(3).tolist(), "closed": True}
    else:
        numbers = np.r_[points[0], points[1] - points[0], 0].round(3).tolist()
        kind, value = "rectangle", dict(zip(("x", "y", "width", "height", "rotation"), numbers, strict=True))
    place = {"from_name": kind, "to_name": "image", "original_width": width, "original_height": height}
    return {"type": f"{kind}labels", "value": value | {f"{kind}labels": [box.name]}, "score": box.score, **place}
