"""Pascal VOC annotations: one XML file for each frame."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from pathlib import Path
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from mosaic_ir.errors import MosaicError
from mosaic_ir.formats.labels.box import Box, FrameLabels, stated_size
from mosaic_ir.formats.writing import write_bytes


def read_voc(path: Path, ignored: Callable[[Element], bool] = lambda _: False) -> list[Box]:
    """Corners are taken as written, as the converters to COCO do. `ignored` judges an <object>."""
    return read_voc_frame(path, ignored).boxes


def read_voc_frame(path: Path, ignored: Callable[[Element], bool]) -> FrameLabels:
    try:
        root = ElementTree.parse(path).getroot()
        if root.tag != "annotation":
            raise ValueError(f"it holds <{root.tag}>, not <annotation>")
        boxes = [Box(_text(item, "name"), _corners(item), ignored(item)) for item in root.findall("object")]
        sides = (root.findtext(f"size/{side}", "").strip() for side in ("height", "width"))
        return FrameLabels(boxes, stated_size(*(side.replace(".", "", 1).isdecimal() and side for side in sides)))
    except (ElementTree.ParseError, LookupError, ValueError, OverflowError, OSError) as error:
        raise MosaicError(f"{path} is not a VOC annotation: {error}. Mend it or export it again.") from error


def write_voc(path: Path, boxes: Iterable[Box]) -> None:
    """Boxes in pixels. An ignored one is marked as difficult."""
    root = Element("annotation")
    for box in boxes:
        item = ElementTree.SubElement(root, "object")
        ElementTree.SubElement(item, "name").text = box.name
        ElementTree.SubElement(item, "difficult").text = str(int(box.ignored))
        corners = ElementTree.SubElement(item, "bndbox")
        for tag, value in zip(("xmin", "ymin", "xmax", "ymax"), box.xyxy, strict=True):
            ElementTree.SubElement(corners, tag).text = f"{value:.1f}"
    write_bytes(path, ElementTree.tostring(root))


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
