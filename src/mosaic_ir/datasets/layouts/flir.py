"""FLIR-aligned: both bands in align/JPEGImages/, VOC files in Annotations/, and align_{train,validation}.txt."""

from __future__ import annotations

import re
from pathlib import Path

from mosaic_ir.datasets.catalogue import Catalogue
from mosaic_ir.datasets.frame import FrameFiles
from mosaic_ir.datasets.listing import files_by_name
from mosaic_ir.datasets.sample import Dataset
from mosaic_ir.errors import MosaicError
from mosaic_ir.formats.images import IMAGE_SUFFIXES
from mosaic_ir.formats.labels.voc import read_voc

CLASSES = ("person", "car", "bicycle")  # the benchmark drops the few dogs


def recognise(root: Path) -> bool:
    return any((_home(root) / "JPEGImages").glob("FLIR_*_PreviewData.*"))


def read(root: Path) -> Dataset:
    home, catalogue = _home(root), Catalogue(root, "FLIR-aligned", CLASSES)
    images = files_by_name(home / "JPEGImages", IMAGE_SUFFIXES)
    for split in ("train", "validation"):
        places = (folder / f"align_{split}.txt" for folder in (home, home / "ImageSets" / "Main", root))
        if listing := next(filter(Path.is_file, places), None):
            for name in dict.fromkeys(map(_frame_name, catalogue.entries(listing))):
                with catalogue.attempt(name):
                    catalogue.add(split, _frame(home, name, images))
    if not catalogue.splits and not catalogue.problems:
        raise MosaicError(f"{home} lacks align_train.txt and align_validation.txt. Copy them from the download.")
    return catalogue.dataset()


def _home(root: Path) -> Path:
    return root / "align" if (root / "align").is_dir() else root


def _frame_name(entry: str) -> str:
    numbered = re.findall(r"FLIR_\d+", entry)
    return numbered[-1] if numbered else entry


def _frame(home: Path, name: str, images: dict[str, Path]) -> FrameFiles:
    stems = f"{name}_RGB", f"{name}_PreviewData"
    if missing := [stem for stem in stems if stem not in images]:
        raise MosaicError(f"it is listed, but {home / 'JPEGImages' / missing[0]}.* is missing. Restore it.")
    boxes = [box for box in read_voc(home / "Annotations" / f"{stems[1]}.xml") if box.name in CLASSES]
    return FrameFiles(name, images[stems[0]], images[stems[1]], boxes)
