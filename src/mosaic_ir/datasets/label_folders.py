"""Finds the labels that lie beside a folder of pairs, and the frame that each belongs to."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from posixpath import dirname
from typing import TypeVar

from mosaic_ir.datasets.catalogue import Catalogue
from mosaic_ir.datasets.frame import FrameFiles
from mosaic_ir.datasets.listing import NameIndex, child, children, files_by_name, find_classes, is_hidden
from mosaic_ir.datasets.splits import split_named_in
from mosaic_ir.errors import MosaicError
from mosaic_ir.formats.images import IMAGE_SUFFIXES
from mosaic_ir.formats.labels.box import Box
from mosaic_ir.formats.labels.class_lists import BOX_CLASS_FILES, MASK_CLASS_FILE
from mosaic_ir.formats.labels.coco import CocoFrame, read_coco
from mosaic_ir.formats.labels.voc import is_difficult, read_voc
from mosaic_ir.formats.labels.yolo import read_yolo

BOX_FOLDERS = ("annotations", "annotation", "labels", "label")
MASK_FOLDERS = ("masks", "segmentation_labels", "SegmentationClass", "labels", "label")
SALIENCY_FOLDERS = ("gt", "saliency")
COCO_WORDS = ("annotation", "instances", "coco", "labels")
LOSSLESS = (".png", ".bmp", ".tif", ".tiff")

Label = TypeVar("Label")


def has_labels(home: Path, root: Path) -> bool:
    return bool(child(home, *BOX_FOLDERS, *MASK_FOLDERS, *SALIENCY_FOLDERS) or _coco_files(home, root))


class Labels:
    """Boxes come from COCO files, or else VOC, or else YOLO: the first two name their classes themselves."""

    def __init__(self, catalogue: Catalogue, home: Path, index: NameIndex) -> None:
        self._catalogue, self._home, self._index = catalogue, home, index
        self._beside = [home, *children(home, *BOX_FOLDERS), catalogue.root]
        self.lists: dict[str, list[str]] = {}  # the frames of each COCO file that is named after a split
        self._coco = self._read_coco()
        self._voc = {} if self._coco else self._files(BOX_FOLDERS, (".xml",))
        self._yolo = {} if self._coco or self._voc else self._files(BOX_FOLDERS, (".txt",))
        self._yolo_classes = self._name_yolo_classes() if self._yolo else ()
        self._yolo_folders = set(map(dirname, self._yolo))
        self._masks = self._files(MASK_FOLDERS, LOSSLESS)
        self._saliency = self._files(SALIENCY_FOLDERS, IMAGE_SUFFIXES)
        if self._masks:
            self._name_mask_classes()

    def attach(self, frame: FrameFiles) -> FrameFiles:
        name = frame.name
        ids = self._coco[name].ids if name in self._coco else None
        return replace(
            frame, boxes=self._boxes(name), mask=self._masks.get(name), saliency=self._saliency.get(name), ids=ids
        )

    def _boxes(self, name: str) -> list[Box] | None:
        if name in self._coco:
            return self._coco[name].boxes
        if name in self._voc:
            return read_voc(self._voc[name], is_difficult)
        if name in self._yolo:
            return read_yolo(self._yolo[name], self._yolo_classes)
        # YOLO needs no file for an empty frame. One with a mask is rather a frame whose boxes were not drawn.
        empty = dirname(name) in self._yolo_folders and name not in self._masks and name not in self._saliency
        self._catalogue.taken_as_empty += empty
        return [] if empty else None

    def _read_coco(self) -> dict[str, CocoFrame]:
        found: dict[str, CocoFrame] = {}
        for path in _coco_files(self._home, self._catalogue.root):
            frames = self._by_frame(read_coco(path), path)
            if split := split_named_in(path.stem):
                self.lists.setdefault(split, []).extend(frames)
            for name, frame in frames.items():
                if name in found and found[name].boxes != frame.boxes:
                    raise MosaicError(f"{path} and another COCO file label {name} differently. Keep one of them.")
            if frames:
                self._catalogue.name_box_classes(list(next(iter(frames.values())).ids.class_names.values()))
            if split_named_in(path.stem):
                found |= frames  # its ids are those that results for that split use
            else:
                found = frames | found
        return found

    def _name_yolo_classes(self) -> tuple[str, ...]:
        if not (classes := find_classes(self._beside, *BOX_CLASS_FILES)):
            raise MosaicError(
                f"the labels in {self._home} number their classes, and nothing names them. "
                f"Write {self._home / 'classes.txt'} with one name a line, in the order of the numbers."
            )
        self._catalogue.name_box_classes(classes)
        return classes

    def _name_mask_classes(self) -> None:
        catalogue = self._catalogue
        classes = find_classes(self._beside, MASK_CLASS_FILE) or catalogue.mask_classes
        if not classes and not self._yolo:
            classes = find_classes(self._beside, "classes.txt")
        if not classes:
            raise MosaicError(
                f"nothing names the classes of the masks in {self._home}. Write {self._home / MASK_CLASS_FILE} "
                "with one name a line from id 0, or call the folder GT if they mark salient objects."
            )
        if classes != catalogue.mask_classes and any(frame.mask for frame in catalogue.frames):
            raise MosaicError(f"the splits of {catalogue.root} differ in {MASK_CLASS_FILE}. Give them one list.")
        catalogue.mask_classes = classes

    def _files(self, folder_names: Sequence[str], suffixes: Collection[str]) -> dict[str, Path]:
        for folder in filter(Path.is_dir, children(self._home, *folder_names)):
            files = {name: path for name, path in files_by_name(folder, suffixes).items() if path.stem != "classes"}
            if files:
                return self._by_frame(files, folder)
        return {}

    def _by_frame(self, labels: Mapping[str, Label], source: Path) -> dict[str, Label]:
        found: dict[str, Label] = {}
        for entry, label in labels.items():
            name = self._index.find(entry)
            if name is None or name in found:
                cause = f"{name} has labels there already" if name else "no single frame has that name"
                self._catalogue.leave_out(entry, f"{source} has labels for it, but {cause}. Rename or remove them.")
            else:
                found[name] = label
        return found


def _coco_files(home: Path, root: Path) -> list[Path]:
    """Those of `home` itself, and for a split's folder those further up that bear its name."""
    named = (
        path
        for path in home.glob("*.json")
        if split_named_in(path.stem) or any(w in path.stem.lower() for w in COCO_WORDS)
    )
    paths = [*named, *(path for folder in children(home, *BOX_FOLDERS) for path in folder.glob("*.json"))]
    if home != root and (split := split_named_in(home.name)):
        paths += [path for path in _coco_files(root, root) if split_named_in(path.stem) == split]
    return sorted(path for path in paths if not is_hidden(path))
