"""COCO files, of labels or of results."""

from __future__ import annotations

from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel, FiniteFloat, TypeAdapter, ValidationError

from mosaic_ir.datasets.box_files import Box
from mosaic_ir.datasets.listing import read_text
from mosaic_ir.errors import MosaicError

Id = int | str
Content = TypeVar("Content")


class Image(BaseModel):
    id: Id
    file_name: str


class Category(BaseModel):
    id: Id
    name: str


class Annotation(BaseModel):
    image_id: Id
    category_id: Id
    bbox: tuple[FiniteFloat, FiniteFloat, FiniteFloat, FiniteFloat]
    iscrowd: bool = False
    ignore: bool = False
    score: FiniteFloat = 1.0

    def box(self, name: str) -> Box:
        x, y, width, height = self.bbox
        return Box(name, (x, y, x + width, y + height), self.iscrowd or self.ignore, score=self.score)


class Coco(BaseModel):
    images: list[Image]
    categories: list[Category]
    annotations: list[Annotation]

    @property
    def classes(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(category.name for category in self.categories))

    def boxes(self, path: Path) -> dict[str, list[Box]]:
        """By each image's file name. An image with no annotation has an empty list."""
        files = {str(image.id): image.file_name for image in self.images}
        names = {str(category.id): category.name for category in self.categories}
        if len(files) < len(self.images) or len(names) < len(self.categories):
            raise MosaicError(f"{path} gives two images or two categories one id. Export it again.")
        found: dict[str, list[Box]] = {file: [] for file in files.values()}
        for index, item in enumerate(self.annotations):
            try:
                found[files[str(item.image_id)]].append(item.box(names[str(item.category_id)]))
            except (KeyError, ValueError) as error:
                cause = f"no image or category has the id {error}" if isinstance(error, KeyError) else error
                raise MosaicError(f"{path}, annotation {index}: {cause}. Mend it or export it again.") from error
        return found


def read_json(path: Path, shape: type[Content]) -> Content:
    try:
        return TypeAdapter(shape).validate_json(read_text(path))
    except ValidationError as error:
        first = error.errors()[0]
        where = ".".join(map(str, first["loc"])) or "the file"
        raise MosaicError(f"{path} is not in COCO's form ({where}: {first['msg']}). Export it again.") from error
