"""Boxes as YOLO and VOC files state them."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from math import isfinite
from pathlib import Path
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from mosaic_ir.datasets.listing import read_text
from mosaic_ir.errors import MosaicError


@dataclass(frozen=True, slots=True)
class Box:
    """One labelled object. Its class goes by name, since every file numbers the classes in its own way."""

    name: str
    xyxy: tuple[float, float, float, float]
    ignored: bool = False
    relative: bool = False  # xyxy is in shares of the frame, not in pixels
    score: float = 1.0

    def __post_init__(self) -> None:
        x0, y0, x1, y1 = self.xyxy
        if not self.name.strip():
            raise ValueError("its class has no name")
        if not all(map(isfinite, (*self.xyxy, self.score))):
            raise ValueError("a value is not a finite number")
        if x1 < x0 or y1 < y0:
            raise ValueError("a box has a negative width or height")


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


def read_voc(path: Path, ignored: Callable[[Element], bool] = lambda _: False) -> list[Box]:
    """Corners are taken as written, as the converters to COCO do. `ignored` judges an <object>."""
    try:
        root = ElementTree.parse(path).getroot()
        if root.tag != "annotation":
            raise ValueError(f"it holds <{root.tag}>, not <annotation>")
        return [Box(_text(item, "name"), _corners(item), ignored(item)) for item in root.findall("object")]
    except (ElementTree.ParseError, LookupError, ValueError, OSError) as error:
        raise MosaicError(f"{path} is not a VOC annotation: {error}. Mend it or export it again.") from error


def is_difficult(item: Element) -> bool:
    return item.findtext("difficult", "").strip().lower() in ("1", "true")


def _corners(item: Element) -> tuple[float, float, float, float]:
    if item.find("bndbox/w") is not None:  # KAIST's dialect
        x, y, width, height = (float(_text(item, f"bndbox/{tag}")) for tag in "xywh")
        return x, y, x + width, y + height
    x0, y0, x1, y1 = (float(_text(item, f"bndbox/{tag}")) for tag in ("xmin", "ymin", "xmax", "ymax"))
    return x0, y0, x1, y1


def _text(item: Element, tag: str) -> str:
    if text := item.findtext(tag, "").strip():
        return text
    raise ValueError(f"an object has no <{tag}>")
