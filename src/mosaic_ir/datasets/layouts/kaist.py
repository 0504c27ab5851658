"""KAIST: images/setNN/VNNN/{visible,lwir}/, lists in imageSets/, XML labels, and the improved test labels."""

from __future__ import annotations

import re
from dataclasses import replace
from pathlib import Path
from xml.etree.ElementTree import Element

from mosaic_ir.datasets.catalogue import Catalogue
from mosaic_ir.datasets.frame import FrameFiles
from mosaic_ir.datasets.listing import child
from mosaic_ir.datasets.names import frame_name
from mosaic_ir.datasets.sample import Dataset
from mosaic_ir.errors import MosaicError
from mosaic_ir.formats.labels.box import Box, CocoIds
from mosaic_ir.formats.labels.coco import Coco, coco_labelling
from mosaic_ir.formats.labels.text import read_json
from mosaic_ir.formats.labels.voc import read_voc

LAYOUT = "KAIST"
PERSON = "person"
TEST_LABELS = ("KAIST_annotation.json", "kaist_annotations_test20.json")
XML_FOLDERS = ("annotations-xml-new-sanitized", "annotations-xml-new", "annotations-xml", "annotations")
LISTS = {"train": ("train-all-02", "train-all-04", "train*"), "test": ("test-all-20", "test*")}
NIGHT_SETS = (3, 4, 5, 9, 10, 11)

# The "reasonable" setting: the people that a test frame is scored on.
LEAST_HEIGHT = 55
HEAVILY_OCCLUDED = 2
BOUNDS = (5, 5, 635, 507)


def recognise(root: Path) -> bool:
    return bool(child(root, *TEST_LABELS)) or any(root.glob("images/set*/V*/lwir"))


def read(root: Path) -> Dataset:
    catalogue = Catalogue(root, LAYOUT, (PERSON,))
    if (root / "images").is_dir():  # the test labels alone are enough to score result files
        _add_listed(catalogue, "train")
    if improved := child(root, *TEST_LABELS):
        _add_improved(catalogue, improved)
    else:
        _add_listed(catalogue, "test")
        catalogue.notes.append(f"Published miss rates use the improved test labels: put {TEST_LABELS[0]} here too.")
    if not catalogue.splits and not catalogue.problems:
        raise MosaicError(f"{root} has no lists in imageSets/. Copy that folder from the download.")
    return catalogue.dataset()


def _add_listed(catalogue: Catalogue, split: str) -> None:
    lists = (path for name in LISTS[split] for path in sorted((catalogue.root / "imageSets").glob(f"{name}.txt")))
    if (listing := next(lists, None)) is None:
        return
    folder = child(catalogue.root, *XML_FOLDERS) or catalogue.root / XML_FOLDERS[0]
    catalogue.notes.append(f"The {split} split is {listing.name}, with the labels in {folder.name}/.")

    def ignored(item: Element) -> bool:
        return split == "test" and float(item.findtext("occlusion") or 0) == HEAVILY_OCCLUDED

    for number, name in enumerate(dict.fromkeys(map(frame_name, catalogue.entries(listing)))):
        with catalogue.attempt(name):
            boxes = read_voc(folder / f"{name}.xml", ignored)
            _add(catalogue, split, name, boxes, CocoIds(str(number), {"1": PERSON}))


def _add_improved(catalogue: Catalogue, path: Path) -> None:
    coco = read_json(path, Coco, "COCO")
    for item in coco.annotations:
        item.ignore |= item.occlusion == HEAVILY_OCCLUDED
    for name, frame in coco_labelling(coco, path).frames.items():
        with catalogue.attempt(name):
            _add(catalogue, "test", name, frame.boxes, frame.ids)


def _add(catalogue: Catalogue, split: str, name: str, boxes: list[Box], ids: CocoIds | None) -> None:
    if not (parts := re.fullmatch(r"(set(\d+)/V\d+)/(I\d+)", name)):
        raise MosaicError("it is no frame's name. Write names like set06/V000/I00019.")
    images = catalogue.root / "images"
    bands = [images / parts[1] / band / f"{parts[3]}.jpg" for band in ("visible", "lwir")] if images.is_dir() else []
    if missing := [path for path in bands if not path.is_file()]:
        raise MosaicError(f"it is listed, but {missing[0]} is missing. Restore it.")
    rgb, thermal = bands or (None, None)
    # Groups, cyclists and doubtful figures are neither a person nor background.
    people = [
        replace(box, name=PERSON, ignored=box.ignored or box.name != PERSON or (split == "test" and _unreasonable(box)))
        for box in boxes
    ]
    catalogue.add(split, FrameFiles(name, rgb, thermal, people, night=int(parts[2]) in NIGHT_SETS, ids=ids))


def _unreasonable(box: Box) -> bool:
    (x0, y0, x1, y1), (left, top, right, bottom) = box.xyxy, BOUNDS
    return y1 - y0 < LEAST_HEIGHT or x0 < left or y0 < top or x1 > right or y1 > bottom
