"""The public downloads that `street` learns from: which of their frames are used, and for what."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path

import cv2
import numpy as np

from mosaic_ir.datasets.layouts import open_dataset
from mosaic_ir.datasets.splits import training_samples
from mosaic_ir.errors import MosaicError
from mosaic_ir.formats.labels.box import Box
from mosaic_ir.formats.labels.voc import is_difficult, read_voc
from mosaic_ir.formats.video import Video

ANIMALS = ("bird", "cat", "cow", "dog", "horse", "sheep")
# What each source's names mean here. IN_DOUBT is neither object nor background, and any other name is background.
MEANINGS = {"person": "person", "bicycle": "bicycle", "car": "car"} | dict.fromkeys(ANIMALS, "animal")
IN_DOUBT = {"bus": "car", "truck": "car", "othervehicle": "car", "dontcare": "car"}
IN_DOUBT |= {"motorbike": "bicycle", "motorcycle": "bicycle"}

MSRS_VALIDATION = (range(1, 12), range(509, 525), range(727, 742), range(900, 950), range(1400, 1440))  # frame numbers
HIT_UAV_TEST = ("70", "110")  # metres
HIT_UAV_VALIDATION = ("0_80", "1_90")  # a day's and a night's flight
M3SVD_TEST = ("0111_1716", "0117_1605", "0117_1620", "1230_1202")
M3SVD_VALIDATION = ("0112_1707", "0118_1913")


@dataclass(frozen=True, eq=False)
class Original:
    """One frame as its source has it. A band is a file to copy, or pixels."""

    home: str  # its folder in the prepared data
    name: str
    rgb: Path | None = None
    thermal: Path | np.ndarray | None = None
    boxes: Sequence[Box] | None = None  # None: nobody labelled it
    moving: Sequence[Box] = ()  # in doubt, in a frame that nobody labelled
    mask: np.ndarray | None = None
    loose: bool = False  # its car boxes are loose, and objects are missing
    furnished: bool = False  # it shows road furniture, which must not be taught as background
    outlined: bool = True
    decoys: Sequence[Box] = ()  # things of no class, which a made-up thermal band is to show warm


def ours(boxes: Sequence[Box]) -> list[Box]:
    named = ((box, box.name.lower()) for box in boxes)
    known: Mapping[str, str] = MEANINGS | IN_DOUBT
    return [replace(b, name=known[name], ignored=b.ignored or name in IN_DOUBT) for b, name in named if name in known]


def msrs(root: Path) -> Iterator[Original]:
    dataset = open_dataset(root)
    for sample in training_samples(dataset):
        example, name = sample.load(), Path(sample.name).name
        if example.boxes is None or not name[:5].isdecimal():
            raise MosaicError(f"{root} is not MSRS with boxes. Put the YOLO files of its frames in labels/.")
        labelled = zip(example.boxes.labels, example.boxes.xyxy.tolist(), strict=True)
        boxes = ours([Box(dataset.box_classes[label], tuple(xyxy)) for label, xyxy in labelled])
        thermal, *rgb = sample.files
        home = _home("msrs" if rgb else "msrs-thermal", any(int(name[:5]) in run for run in MSRS_VALIDATION))
        visible = rgb[0] if rgb else None
        yield Original(home, name, visible, thermal, boxes, mask=example.mask, loose=True, furnished=True)


def hit_uav(root: Path) -> Iterator[Original]:
    for index, (path, boxes) in enumerate(_voc_layout(root / "normal_xml")):
        held = path.stem.startswith(HIT_UAV_VALIDATION)
        # Neighbouring frames look alike, so a third of them will do for outlines and for validation.
        if path.stem.split("_")[1] not in HIT_UAV_TEST and not (held and index % 3):
            yield Original(_home("hit-uav", held), path.stem, None, path, ours(boxes), outlined=index % 3 == 0)


def voc(root: Path) -> Iterator[Original]:
    for path, boxes in _voc_layout(root):
        # Sheep stay unseen, since fine-tuning is measured on them.
        if path.stem.isdecimal() and not any(box.name == "sheep" for box in boxes):
            held = int(path.stem) % 50 == 0
            yield Original(_home("voc", held), path.stem, path, None, ours(boxes))
            if not ours(boxes):
                yield Original(_home("decoys", held), path.stem, path, None, [], decoys=boxes)


def m3svd(root: Path) -> Iterator[Original]:
    for path in _files(root / "Video/test/infrared", "*.mp4"):
        if path.stem not in M3SVD_TEST:
            frames = [frame.pixels[..., 1] for frame in islice(Video(path).frames(), 0, None, 60)]
            home, still = _home("m3svd", path.stem in M3SVD_VALIDATION), np.median(frames, axis=0)
            for index, frame in enumerate(frames):
                yield Original(home, f"{path.stem}_{index:02}", None, frame, moving=_warmer(frame, still))


def _warmer(frame: np.ndarray, still: np.ndarray) -> list[Box]:
    """Small things that are not always there: mostly people, too distant for a detector of photos."""
    changed = cv2.dilate((frame - still > 20).view(np.uint8), np.ones((9, 7), np.uint8))
    parts = cv2.connectedComponentsWithStats(changed)[2][1:].tolist()
    return [Box("person", (x, y, x + w, y + h), ignored=True) for x, y, w, h, area in parts if 80 < area < 4000]


def _voc_layout(root: Path) -> Iterator[tuple[Path, list[Box]]]:
    for path in _files(root / "JPEGImages", "*.jpg"):
        if (labels := root / "Annotations" / f"{path.stem}.xml").is_file():
            yield path, read_voc(labels, is_difficult)


def _files(folder: Path, pattern: str) -> list[Path]:
    if not (paths := sorted(folder.glob(pattern))):
        raise MosaicError(f"{folder} holds no {pattern}. Give the top folder of the download, unpacked.")
    return paths


def _home(source: str, held_out: bool) -> str:
    return f"{source}/{'val' if held_out else 'train'}"
