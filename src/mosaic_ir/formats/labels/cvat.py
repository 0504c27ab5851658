"""CVAT's own XML, for images and for video."""

from __future__ import annotations

from pathlib import Path
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

import numpy as np

from mosaic_ir.errors import MosaicError
from mosaic_ir.formats.labels.box import Box, FrameLabels, Labelling, ellipse, rectangle, stated_size, turned
from mosaic_ir.formats.labels.polygons import from_runs, trace


def read_cvat(path: Path) -> Labelling:
    try:
        return _labelling(ElementTree.parse(path).getroot())
    except (ElementTree.ParseError, LookupError, ValueError, OverflowError, OSError) as error:
        cause = f"an element lacks {error}" if isinstance(error, KeyError) else error
        raise MosaicError(f"{path} is not in CVAT's form: {cause}. Export it again.") from error


def _labelling(root: Element) -> Labelling:
    labels = (label for label in root.iterfind("meta/*/labels/label") if not label.findtext("parent"))
    found = Labelling({}, tuple(filter(None, (label.findtext("name") for label in labels))))
    shapes = []
    for image in root.iterfind("image"):
        # A project keeps each subset's pictures in a folder of its name.
        name = "/".join(filter(None, [image.get("subset"), image.attrib["name"]]))
        found.frames[name] = FrameLabels([], stated_size(image.get("height"), image.get("width")))
        shapes += [(name, shape.get("label", ""), shape) for shape in image]
    size_hw = stated_size(*(root.findtext(f"meta//original_size/{side}") for side in ("height", "width")))
    for track in root.iterfind("track"):
        for shape in (shape for shape in track if "frame" in shape.attrib and shape.get("outside") != "1"):
            name = f"frame_{int(shape.attrib['frame']):06}"
            found.frames.setdefault(name, FrameLabels([], size_hw))
            shapes.append((name, track.get("label", ""), shape))
    for name, label, shape in shapes:
        if label and (box := _box(label, shape)):
            found.frames[name].boxes.append(box)
        else:
            found.passed_over.append(shape.tag)
    return found


def _box(label: str, shape: Element) -> Box | None:
    def numbers(*keys: str) -> list[float]:
        return [float(number) for key in keys for number in shape.attrib[key].replace(";", ",").split(",")]

    if shape.tag == "polygon":
        return Box.around(label, numbers("points"))
    if shape.tag == "mask":
        left, top, width, height, *runs = map(int, numbers("left", "top", "width", "height", "rle"))
        outline = trace(from_runs(runs, (height, width)), (left, top))
        return Box(label, (left, top, left + width, top + height), outline=outline)
    if shape.tag == "box":
        points = rectangle(*numbers("xtl", "ytl", "xbr", "ybr"))
    elif shape.tag == "ellipse":
        points = ellipse(numbers("cx", "cy"), numbers("rx", "ry"))
    else:
        return None
    return Box.around(label, turned(points, float(shape.get("rotation", 0)), np.mean(points, axis=0)))
