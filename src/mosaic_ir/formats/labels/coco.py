"""COCO files, of labels or of results."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from pydantic import AliasChoices, BaseModel, Field, FiniteFloat, TypeAdapter, ValidationError

from mosaic_ir.errors import MosaicError
from mosaic_ir.formats.labels.box import Box
from mosaic_ir.formats.labels.text import read_text

Id = int | str
Content = TypeVar("Content")


class Image(BaseModel):
    id: Id
    file_name: str = Field(validation_alias=AliasChoices("file_name", "im_name"))  # the second is KAIST's


class Category(BaseModel):
    id: Id
    name: str


class Annotation(BaseModel):
    image_id: Id
    category_id: Id
    bbox: tuple[FiniteFloat, FiniteFloat, FiniteFloat, FiniteFloat]
    iscrowd: bool = False
    ignore: bool = False
    occlusion: object = 0  # KAIST's: 2 is heavy
    score: FiniteFloat = 1.0

    def box(self, name: str) -> Box:
        x, y, width, height = self.bbox
        return Box(name, (x, y, x + width, y + height), self.iscrowd or self.ignore, score=self.score)


class Info(BaseModel):
    mask_classes: tuple[str, ...] = ()  # `mosaic predict` names here the classes of the masks beside the file


class Coco(BaseModel):
    info: Info | object = Field(None, union_mode="left_to_right")
    images: list[Image]
    categories: list[Category]
    annotations: list[Annotation]


@dataclass(frozen=True)
class CocoIds:
    """The numbers by which other tools' result files refer to a frame and to the classes."""

    image: str
    class_names: Mapping[str, str]  # by category id


@dataclass(frozen=True)
class CocoFrame:
    ids: CocoIds
    boxes: list[Box]


def read_coco(path: Path) -> dict[str, CocoFrame]:
    """By each image's file name."""
    return coco_frames(read_json(path, Coco), path)


def coco_frames(coco: Coco, path: Path) -> dict[str, CocoFrame]:
    files = {str(image.id): image.file_name for image in coco.images}
    names = {str(category.id): category.name for category in coco.categories}
    if len(set(files.values())) < len(coco.images) or len(names) < len(coco.categories):
        raise MosaicError(f"{path} repeats an image's id or name, or a category's id. Export it again.")
    frames = {file: CocoFrame(CocoIds(image, names), []) for image, file in files.items()}
    for index, item in enumerate(coco.annotations):
        try:
            frames[files[str(item.image_id)]].boxes.append(item.box(names[str(item.category_id)]))
        except (KeyError, ValueError) as error:
            cause = f"no image or category has the id {error}" if isinstance(error, KeyError) else error
            raise MosaicError(f"{path}, annotation {index}: {cause}. Mend it or export it again.") from error
    return frames


def read_json(path: Path, shape: type[Content]) -> Content:
    try:
        return TypeAdapter(shape).validate_json(read_text(path))
    except ValidationError as error:
        first = error.errors()[0]
        where = ".".join(map(str, first["loc"])) or "the file"
        raise MosaicError(f"{path} is not in COCO's form ({where}: {first['msg']}). Export it again.") from error
