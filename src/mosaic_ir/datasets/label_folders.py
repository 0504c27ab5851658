"""Finds the labels that lie beside a folder of pairs, and the frame that each belongs to."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TypeVar

from mosaic_ir.datasets.box_files import Box, read_voc, read_yolo
from mosaic_ir.datasets.catalogue import Catalogue
from mosaic_ir.datasets.class_names import BOX_CLASS_FILES, MASK_CLASS_FILE, find_classes
from mosaic_ir.datasets.coco import Coco, read_json
from mosaic_ir.datasets.listing import IMAGES, NameIndex, child, files_by_name, is_hidden
from mosaic_ir.errors import MosaicError

BOX_FOLDERS = ("annotations", "annotation", "labels", "label")
MASK_FOLDERS = ("masks", "segmentation_labels", "SegmentationClass", "labels", "label")
SALIENCY_FOLDERS = ("gt", "saliency")
COCO_FILES = (
    "*annotations*.json",
    "instances*.json",
    "*coco*.json",
    "labels.json",
    "train*.json",
    "val*.json",
    "test*.json",
)

Label = TypeVar("Label")


class Labels:
    """Boxes come from COCO files, or else VOC, or else YOLO: the first two name their classes themselves."""

    def __init__(self, catalogue: Catalogue, home: Path, names: Sequence[str], ignore_difficult: bool) -> None:
        self._catalogue, self._home, self._index = catalogue, home, NameIndex(names)
        self._box_folders = [folder for name in BOX_FOLDERS if (folder := child(home, name))]
        self._beside = [home, *self._box_folders, catalogue.root]
        self._read_boxes = self._coco() or self._voc(ignore_difficult) or self._yolo()
        self.masks = self._files(MASK_FOLDERS, (".png", ".bmp", ".tif", ".tiff"))
        self.saliency = self._files(SALIENCY_FOLDERS, IMAGES)
        if self.masks:
            self._name_mask_classes()

    def boxes(self, name: str) -> list[Box] | None:
        return self._read_boxes(name) if self._read_boxes else None

    def _coco(self) -> Callable[[str], list[Box] | None] | None:
        paths = {path for pattern in COCO_FILES for path in self._home.glob(pattern)}
        paths |= {path for folder in self._box_folders for path in folder.glob("*.json")}
        boxes: dict[str, list[Box]] = {}
        for path in sorted(path for path in paths if not is_hidden(path)):
            coco = read_json(path, Coco)
            self._catalogue.name_box_classes(coco.classes)
            boxes |= self._by_frame(coco.boxes(path), path)
        return boxes.get if boxes else None

    def _voc(self, ignore_difficult: bool) -> Callable[[str], list[Box] | None] | None:
        files = self._files(BOX_FOLDERS, (".xml",))
        return (lambda name: read_voc(files[name], ignore_difficult) if name in files else None) if files else None

    def _yolo(self) -> Callable[[str], list[Box] | None] | None:
        if not (files := self._files(BOX_FOLDERS, (".txt",))):
            return None
        if not (classes := find_classes(self._beside, *BOX_CLASS_FILES)):
            raise MosaicError(
                f"the labels in {self._home} number their classes, and nothing names them. "
                f"Write {self._home / 'classes.txt'} with one name a line, in the order of the numbers."
            )
        self._catalogue.name_box_classes(classes)
        return lambda name: read_yolo(files[name], classes) if name in files else None

    def _name_mask_classes(self) -> None:
        catalogue = self._catalogue
        classes = find_classes(self._beside, MASK_CLASS_FILE) or catalogue.mask_classes
        if not classes and not self._read_boxes:
            classes = find_classes(self._beside, "classes.txt")
        if not classes:
            raise MosaicError(
                f"nothing names the classes of the masks in {self._home}. Write {self._home / MASK_CLASS_FILE} "
                "with one name a line from id 0, or call the folder GT if they mark salient objects."
            )
        if classes != catalogue.mask_classes and any(f.mask for frames in catalogue.splits.values() for f in frames):
            raise MosaicError(f"the splits of {catalogue.root} differ in {MASK_CLASS_FILE}. Give them one list.")
        catalogue.mask_classes = classes

    def _files(self, folder_names: Sequence[str], suffixes: Sequence[str]) -> dict[str, Path]:
        for folder in filter(None, (child(self._home, name) for name in folder_names)):
            files = {name: path for name, path in files_by_name(folder, suffixes).items() if path.stem != "classes"}
            if files:
                return self._by_frame(files, folder)
        return {}

    def _by_frame(self, labels: Mapping[str, Label], source: Path) -> dict[str, Label]:
        found: dict[str, Label] = {}
        for entry, label in labels.items():
            name = self._index.find(entry)
            if name is None or name in found:
                self._catalogue.leave_out(entry, f"{source} has labels for it, but no single frame has that name.")
            else:
                found[name] = label
        return found
