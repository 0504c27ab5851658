"""Predictions that a tool has written to files, matched with the frames of a split."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

import cv2
import numpy as np

from mosaic_ir.datasets.frame import class_numbers, pixel_corners
from mosaic_ir.datasets.listing import child, files_by_name, find_classes, name_below
from mosaic_ir.datasets.names import NameIndex
from mosaic_ir.datasets.sample import Boxes, Dataset, Sample
from mosaic_ir.datasets.to_grid import canvas_of, on_grid
from mosaic_ir.errors import MosaicError
from mosaic_ir.formats.images import IMAGE_SUFFIXES
from mosaic_ir.formats.labels.box import Box
from mosaic_ir.formats.labels.class_lists import BOX_CLASS_FILES, MASK_CLASS_FILE
from mosaic_ir.formats.labels.coco import Annotation, Coco, Info, coco_labelling
from mosaic_ir.formats.labels.masks import read_class_ids, read_grey
from mosaic_ir.formats.labels.text import read_json, read_text
from mosaic_ir.formats.labels.yolo import read_yolo
from mosaic_ir.geometry import SizeHW
from mosaic_ir.pair import Pair
from mosaic_ir.results import Detections, Prediction

Found = TypeVar("Found")


class ResultFiles:
    """A COCO or KAIST file of boxes, or a folder: of `mosaic predict`, of YOLO files, of masks or of saliency maps."""

    def __init__(self, path: Path, dataset: Dataset, samples: Sequence[Sample]) -> None:
        self.path, self._samples = path, samples
        self.box_classes, self.mask_classes = dataset.box_classes, dataset.mask_classes
        self._index = NameIndex(
            (sample.name, spelling)
            for sample in samples
            for spelling in (
                sample.name,
                sample.name.replace("/", "_"),
                *(name_below(dataset.root, file) for file in sample.files),
            )
        )
        self.boxes: dict[str, list[Box]] = {}
        self._sizes: dict[str, SizeHW | None] = {}  # of the pictures that the boxes are in
        self.masks: dict[str, Path] = {}
        self.saliency: dict[str, Path] = {}
        if path.is_dir():
            self._read_folder()
        elif path.suffix.lower() == ".json":
            self._read_coco(path)
        elif path.suffix.lower() == ".txt":
            self._place_numbered(_read_kaist(path))
        else:
            raise MosaicError(f"{path} is no result file. Give a COCO .json, a KAIST .txt, or a folder.")
        kinds = {"boxes": self.boxes, "mask": self.masks, "saliency": self.saliency}
        self.tasks = tuple(task for task, found in kinds.items() if found)
        if not self.tasks:
            raise MosaicError(
                f"{path} holds no result for these frames, whose names are like {samples[0].name}. Check --split."
            )

    def detections(self, name: str, size_hw: SizeHW = (1, 1)) -> Detections:
        boxes = self._of(self.boxes, name, "boxes")
        labels = class_numbers(boxes, self.box_classes)
        return Detections(
            pixel_corners(boxes, size_hw), np.array([box.score for box in boxes]), labels, self.box_classes
        )

    def prediction(self, sample: Sample, pair: Pair) -> Prediction:
        """On the grid of `pair`, which is the sample's as it was recorded."""
        name, wanted = sample.name, sample.parts.intersection(self.tasks)
        found = mask = saliency = None
        if "boxes" in wanted:
            drawn_on = sample.source and sample.source.drawn_on
            canvas = canvas_of(pair, self._of(self.boxes, name, "boxes"), self._sizes.get(name), drawn_on or "thermal")
            found = self.detections(name, canvas.size_hw)
            placed = canvas.boxes(Boxes(found.boxes, np.arange(len(found)), np.zeros(len(found), bool)))
            found = replace(found[placed.labels], boxes=placed.xyxy)
        if "mask" in wanted:
            path = self._of(self.masks, name, "mask")
            mask = on_grid(read_class_ids(path, len(self.mask_classes)), path, pair, 0)
        if "saliency" in wanted:  # maps are often kept at the network's size
            saliency = cv2.resize(read_grey(self._of(self.saliency, name, "saliency map")), pair.size_hw[::-1]) / 255
        return Prediction(found, mask, self.mask_classes, saliency)

    def _of(self, results: Mapping[str, Found], name: str, what: str) -> Found:
        if name not in results:
            raise MosaicError(f"{self.path} has no {what} for it. Run the tool on the whole split.")
        return results[name]

    def _read_folder(self) -> None:
        folder = self.path
        self.mask_classes = find_classes([folder], MASK_CLASS_FILE) or self.mask_classes
        coco, yolo, masks, maps = (child(folder, name) for name in ("detections.json", "labels", "masks", "saliency"))
        if not (coco or yolo or masks or maps):  # a bare folder holds what the data has labels for
            parts = frozenset().union(*(sample.parts for sample in self._samples))
            yolo, masks, maps = (folder if part in parts else None for part in ("boxes", "mask", "saliency"))
        if coco:
            self._read_coco(coco)
        elif yolo and (files := self._by_frame(files_by_name(yolo, (".txt",)))):
            self.box_classes = find_classes([yolo, folder], *BOX_CLASS_FILES) or self.box_classes
            self.boxes = {sample.name: [] for sample in self._samples}
            self.boxes |= {name: read_yolo(file, self.box_classes) for name, file in files.items()}
        self.masks = self._by_frame(files_by_name(masks, (".png",))) if masks else {}
        self.saliency = self._by_frame(files_by_name(maps, IMAGE_SUFFIXES)) if maps else {}
        if masks == maps and self.masks:
            raise MosaicError(f"the pictures in {folder} could be of two kinds. Move them to masks/ or saliency/.")

    def _read_coco(self, path: Path) -> None:
        if read_text(path).lstrip().startswith("["):
            self._place_numbered(read_json(path, list[Annotation], "COCO"))
            return
        coco = read_json(path, Coco, "COCO")
        if isinstance(coco.info, Info) and coco.info.mask_classes:
            self.mask_classes = coco.info.mask_classes
        if coco.categories:
            self.box_classes = tuple(dict.fromkeys(category.name for category in coco.categories))
            frames = self._by_frame(coco_labelling(coco, path).frames)
            self.boxes = {name: frame.boxes for name, frame in frames.items()}
            self._sizes = {name: frame.size_hw for name, frame in frames.items()}

    def _place_numbered(self, results: Sequence[Annotation]) -> None:
        """Results that know frames and classes only by the numbers in the data set's own labels."""
        numbered = {sample.ids.image: (sample.name, sample.ids.class_names) for sample in self._samples if sample.ids}
        if len(numbered) < sum("boxes" in sample.parts for sample in self._samples):
            raise MosaicError(
                f"{self.path} numbers its frames and classes, but the data set has no such numbers. "
                "Give a COCO file that also lists `images` and `categories`."
            )
        self._sizes = {sample.name: sample.source.size_hw for sample in self._samples if sample.source}
        self.boxes = {name: [] for name, _ in numbered.values()}
        self.box_classes = tuple(dict.fromkeys(name for _, classes in numbered.values() for name in classes.values()))
        for item in results:
            name, classes = numbered.get(str(item.image_id), ("", {}))
            if str(item.category_id) not in classes:
                raise MosaicError(
                    f"{self.path} has a result for image {item.image_id} and category {item.category_id}, which this "
                    "split's labels do not number. Check --split, and mend the frames that `mosaic inspect` lists."
                )
            try:
                self.boxes[name].append(item.box(classes[str(item.category_id)]))
            except ValueError as error:
                raise MosaicError(f"{self.path}, image {item.image_id}: {error}. Mend the file.") from error

    def _by_frame(self, results: Mapping[str, Found]) -> dict[str, Found]:
        """Results for frames of other splits are passed over."""
        found: dict[str, Found] = {}
        for entry, result in results.items():
            if (name := self._index.find(entry)) in found:
                raise MosaicError(f"{self.path} has two results for {name}, one as {entry}. Keep one.")
            if name is not None:
                found[name] = result
        return found


def _read_kaist(path: Path) -> list[Annotation]:
    results = []
    for number, line in enumerate(read_text(path).splitlines(), 1):
        if words := line.replace(",", " ").split():
            try:
                frame, x, y, width, height, score = map(float, words)
                results.append(
                    Annotation(image_id=int(frame) - 1, category_id=1, bbox=(x, y, width, height), score=score)
                )
            except (ValueError, OverflowError) as error:
                raise MosaicError(
                    f"{path}, line {number}, is not six numbers. Write frame,x,y,width,height,score, frames from 1."
                ) from error
    return results
