"""Finds every file below a folder that holds labels, and tells its kind."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from mosaic_ir.datasets.names import BOX_FOLDERS, LABEL_FOLDERS, MASK_FOLDERS, SALIENCY_FOLDERS, role_of
from mosaic_ir.datasets.splits import is_split_name, split_named_in
from mosaic_ir.formats.images import IMAGE_SUFFIXES, read_file
from mosaic_ir.formats.labels.box import Labelling
from mosaic_ir.formats.labels.class_lists import BOX_CLASS_FILES, LABEL_MAP, MASK_CLASS_FILE
from mosaic_ir.formats.labels.coco import read_coco
from mosaic_ir.formats.labels.cvat import read_cvat
from mosaic_ir.formats.labels.label_studio import read_label_studio
from mosaic_ir.sources.listing import list_files

LOSSLESS = (".png", ".bmp", ".tif", ".tiff")
_SUFFIXES = {".txt", ".xml", ".json", ".jsonl", ".ndjson", ".csv", ".mat", ".tfrecord", ".names", ".labels"}
_SUFFIXES |= {".yaml", ".yml", *IMAGE_SUFFIXES}
_LABEL_WORDS = re.compile("annotation|instances|coco|labels|_classes", re.IGNORECASE)
_OTHER_COCO_TASKS = ("captions_", "person_keypoints_", "image_info_", "labels_", "panoptic_", "stuff_")
_YOLO_LINE = re.compile(rb"(?m)^\W*\d+([ \t]+(0|[01]?\.\d+|1|[\d.]+e-\d+)\b){4}")


@dataclass
class LabelFiles:
    root: Path
    tables: dict[Path, Callable[[Path], Labelling]] = field(default_factory=dict)  # of many frames, with their readers
    voc: list[Path] = field(default_factory=list)
    yolo: list[Path] = field(default_factory=list)
    masks: list[Path] = field(default_factory=list)
    saliency: list[Path] = field(default_factory=list)
    class_lists: list[Path] = field(default_factory=list)
    unread: list[Path] = field(default_factory=list)  # these look like labels, in a form that is not read

    @property
    def boxes(self) -> list[Path]:
        return [*self.tables, *self.voc, *self.yolo]

    @property
    def labels(self) -> list[Path]:
        return [*self.boxes, *self.masks, *self.saliency]

    def folders_of(self, path: Path) -> tuple[str, ...]:
        return path.parts[len(self.root.parts) : -1]

    def is_named_as_labels(self, path: Path) -> bool:
        return role_of(self.folders_of(path)) in LABEL_FOLDERS or bool(_LABEL_WORDS.search(path.name))


def files_below(root: Path) -> list[Path]:
    """The pictures, and whatever may hold labels."""
    return list_files(root, _SUFFIXES)


def sort_label_files(root: Path, paths: Iterable[Path]) -> LabelFiles:
    found, pictures = LabelFiles(root), set()
    loose: defaultdict[Path, list[Path]] = defaultdict(list)
    for path in paths:
        name, suffix, role = path.name.lower(), path.suffix.lower(), role_of(found.folders_of(path))
        if name in (*BOX_CLASS_FILES, MASK_CLASS_FILE, LABEL_MAP):
            found.class_lists.append(path)
        elif suffix in IMAGE_SUFFIXES:
            if role in SALIENCY_FOLDERS:
                found.saliency.append(path)
            elif role in MASK_FOLDERS:
                (found.masks if suffix in LOSSLESS else found.unread).append(path)
            pictures.add((path.parent, path.stem))
        elif suffix == ".txt" and not name.startswith("readme"):
            (found.yolo if role in BOX_FOLDERS else loose[path.parent]).append(path)
        elif suffix == ".xml":
            _sort_xml(found, path)
        elif suffix == ".json":
            _sort_json(found, path)
        elif suffix not in (".txt", ".yaml", ".yml") and found.is_named_as_labels(path):
            found.unread.append(path)
    for texts in loose.values():
        yolo = set(_yolo_among(texts, pictures))
        found.yolo += sorted(yolo)
        found.unread += [path for path in texts if path not in yolo and _LABEL_WORDS.search(path.name)]
    return found


def _sort_xml(found: LabelFiles, path: Path) -> None:
    tag = re.search(rb"<(annotations?)[\s>/]", _start_of(path))
    if tag and tag[1] == b"annotations":
        found.tables[path] = read_cvat
    elif tag or role_of(found.folders_of(path)) in BOX_FOLDERS:  # a damaged file is named when it is read
        found.voc.append(path)


def _sort_json(found: LabelFiles, path: Path) -> None:
    content = read_file(path).lstrip(b"\xef\xbb\xbf \r\n\t")
    named = found.is_named_as_labels(path)
    if path.name.startswith(_OTHER_COCO_TASKS) and any(path.parent.glob("instances_*.json")):
        found.unread.append(path)
    elif content.startswith(b"[") and b'"annotations"' in content and b'"data"' in content:
        found.tables[path] = read_label_studio
    elif b'"images"' in content and (named or split_named_in(path.stem) or b'"annotations"' in content):
        found.tables[path] = read_coco
    elif named or re.search(rb'"(shapes|bbox|\w+labels|regions)"', content):
        found.unread.append(path)


def _yolo_among(texts: list[Path], pictures: set[tuple[Path, str]]) -> Iterator[Path]:
    """Outside a folder that is named for labels, some file must look like YOLO's for any to be taken for it."""
    texts = [path for path in texts if (path.parent, path.stem) in pictures or not is_split_name(path.stem)]
    if any(_YOLO_LINE.search(_start_of(path)) for path in texts):
        for path in texts:
            if (path.parent, path.stem) in pictures or not (start := _start_of(path)) or _YOLO_LINE.search(start):
                yield path


def _start_of(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(1024).strip()
