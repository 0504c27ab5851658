"""COCO files, of labels or of results."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from pydantic import AliasChoices, BaseModel, Field, FiniteFloat

from mosaic_ir.errors import MosaicError
from mosaic_ir.formats.labels.box import (
    Box,
    CocoIds,
    FrameLabels,
    Labelling,
    Polygon,
    is_outline,
    rectangle,
    stated_size,
    turned,
)
from mosaic_ir.formats.labels.polygons import fill, from_runs, trace
from mosaic_ir.formats.labels.text import read_json
from mosaic_ir.formats.writing import write_bytes

Id = int | str


class Image(BaseModel):
    id: Id
    file_name: str = Field(validation_alias=AliasChoices("file_name", "im_name"))  # the second is KAIST's
    height: FiniteFloat | None = None
    width: FiniteFloat | None = None


class Category(BaseModel):
    id: Id
    name: str
    supercategory: object = None


class Runs(BaseModel):
    """A mask as the lengths of its runs, down one column after another."""

    size: tuple[int, int]
    counts: list[int] | str

    def outline(self) -> tuple[Polygon, ...]:
        counts = _unpacked(self.counts) if isinstance(self.counts, str) else self.counts
        return trace(from_runs(counts, self.size[::-1]).T)


class Attributes(BaseModel):
    """What CVAT adds."""

    rotation: FiniteFloat = 0
    is_crowd: bool = False


class Annotation(BaseModel):
    image_id: Id
    category_id: Id
    bbox: tuple[FiniteFloat, FiniteFloat, FiniteFloat, FiniteFloat]
    segmentation: list[list[FiniteFloat]] | Runs | object = Field(default=None, union_mode="left_to_right")
    attributes: Attributes | object = Field(default=None, union_mode="left_to_right")
    iscrowd: bool = False
    ignore: bool = False
    occlusion: object = 0  # KAIST's: 2 is heavy
    score: FiniteFloat = 1.0

    def box(self, name: str) -> Box:
        x, y, width, height = self.bbox
        box, crowd = Box(name, (x, y, x + width, y + height), score=self.score), self.iscrowd
        if isinstance(self.attributes, Attributes):
            if isinstance(self.segmentation, Runs):  # CVAT calls every painted mask a crowd
                crowd = self.attributes.is_crowd
            elif self.attributes.rotation and not self.segmentation:
                corners = turned(rectangle(*box.xyxy), self.attributes.rotation, (x + width / 2, y + height / 2))
                box = replace(box, xyxy=Box.around(name, corners).xyxy)
        return replace(box, ignored=True) if crowd or self.ignore else replace(box, outline=self._outline())

    def _outline(self) -> tuple[Polygon, ...]:
        if isinstance(self.segmentation, Runs):
            return self.segmentation.outline()
        parts = self.segmentation if isinstance(self.segmentation, list) else []
        parts = [part for part in parts if isinstance(part, list) and len(part) > 5]
        outlined = [is_outline(np.asarray(part, float).reshape(-1, 2)) for part in parts]
        return tuple(map(tuple, parts)) if len(parts) > 1 or any(outlined) else ()


class Info(BaseModel):
    mask_classes: tuple[str, ...] = ()  # `mosaic predict` names here the classes of the masks beside the file


class Coco(BaseModel):
    info: Info | object = Field(None, union_mode="left_to_right")
    images: list[Image]
    categories: list[Category]
    annotations: list[Annotation]


def read_coco(path: Path) -> Labelling:
    return coco_labelling(read_json(path, Coco, "COCO"), path)


def coco_labelling(coco: Coco, path: Path) -> Labelling:
    images = {str(image.id): image for image in coco.images}
    names = {str(category.id): category.name for category in coco.categories}
    frames = {
        image.file_name: FrameLabels([], stated_size(image.height, image.width), CocoIds(number, names))
        for number, image in images.items()
    }
    if len(frames) < len(coco.images) or len(names) < len(coco.categories):
        raise MosaicError(f"{path} repeats an image's id or name, or a category's id. Export it again.")
    for index, item in enumerate(coco.annotations):
        try:
            frames[images[str(item.image_id)].file_name].boxes.append(item.box(names[str(item.category_id)]))
        except (KeyError, ValueError, TypeError) as error:
            cause = f"no image or category has the id {error}" if isinstance(error, KeyError) else error
            raise MosaicError(f"{path}, annotation {index}: {cause}. Mend it or export it again.") from error
    # Roboflow lists the project as a category, above the real ones.
    used, above = {str(item.category_id) for item in coco.annotations}, [c.supercategory for c in coco.categories]
    real = (c.name for c in coco.categories if str(c.id) in used or c.supercategory != "none" or c.name not in above)
    return Labelling(frames, tuple(dict.fromkeys(real)))


def write_coco(path: Path, frames: Mapping[str, FrameLabels], classes: Sequence[str], description: str) -> None:
    """Boxes in pixels, by each picture's file name. CVAT refuses a file that lacks any of these keys."""
    images: list[dict[str, object]] = []
    annotations: list[dict[str, object]] = []
    for number, (name, frame) in enumerate(frames.items(), 1):
        assert frame.size_hw
        images.append({"id": number, "file_name": name, "height": frame.size_hw[0], "width": frame.size_hw[1]})
        for box in frame.boxes:
            x0, y0, x1, y1 = box.xyxy
            area = fill(box.outline, frame.size_hw).sum() if box.outline else (x1 - x0) * (y1 - y0)
            place = {"id": len(annotations) + 1, "image_id": number, "category_id": classes.index(box.name) + 1}
            shape = {"bbox": np.round([x0, y0, x1 - x0, y1 - y0], 2).tolist(), "segmentation": box.outline}
            annotations.append(place | shape | {"area": round(float(area), 2), "iscrowd": int(box.ignored)})
    categories = [{"id": number, "name": name, "supercategory": ""} for number, name in enumerate(classes, 1)]
    content = {"info": {"description": description}, "licenses": [], "categories": categories}
    write_bytes(path, json.dumps(content | {"images": images, "annotations": annotations}).encode())


def _unpacked(text: str) -> list[int]:
    """Five bits to a character, lowest first, with a sixth for "more follow". Later runs are differences."""
    counts: list[int] = []
    value = shift = 0
    for code in (ord(character) - 48 for character in text):
        value, shift = value | (code & 31) << shift, shift + 5
        if not code & 32:
            counts.append(value - (bool(code & 16) << shift) + (counts[-2] if len(counts) > 2 else 0))
            value = shift = 0
    return counts
