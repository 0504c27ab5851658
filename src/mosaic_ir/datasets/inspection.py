"""What a data set holds and what is wrong with it, found by reading every frame."""

from __future__ import annotations

import hashlib
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import partial
from itertools import combinations

import numpy as np

from mosaic_ir.datasets.catalogue import BANDS
from mosaic_ir.datasets.sample import Boxes, Dataset, Sample
from mosaic_ir.datasets.splits import split_named_in
from mosaic_ir.errors import MosaicError, Problem
from mosaic_ir.geometry import SizeHW, box_areas, box_intersections


@dataclass(frozen=True)
class Inspection:
    lines: list[str]
    problems: list[Problem]


@dataclass
class _Contents:
    size_hw: SizeHW | None = None
    boxes: Counter[str] = field(default_factory=Counter)
    pixels: Counter[str] = field(default_factory=Counter)
    ignored: int = 0
    digest: bytes | None = None
    note: str = ""
    faults: list[str] = field(default_factory=list)


def inspect_dataset(dataset: Dataset, advance: Callable[[], None] = lambda: None) -> Inspection:
    """`advance` is called after each frame of each split."""
    lines, problems = [f"{dataset.root}: {dataset.layout} layout"], list(dataset.problems)
    places: dict[bytes, list[tuple[str, str]]] = defaultdict(list)
    for split, samples in dataset.splits.items():
        contents = []
        with ThreadPoolExecutor(4) as pool:
            for sample, found in zip(samples, pool.map(partial(_read, dataset), samples), strict=True):
                contents.append(found)
                problems += [Problem(sample.name, fault) for fault in found.faults]
                if found.digest:
                    places[found.digest].append((split, sample.name))
                advance()
        lines += _summary(dataset, split, samples, contents)
    problems += [problem for copies in places.values() for problem in _leaks(copies)]
    return Inspection([*lines, *(f"note: {note}" for note in dataset.notes)], list(dict.fromkeys(problems)))


def _read(dataset: Dataset, sample: Sample) -> _Contents:
    found, boxes = _Contents(), sample.boxes
    if sample.files:
        try:
            example = sample.load()
        except MosaicError as error:
            return _Contents(faults=[str(error)])
        boxes, found.size_hw, found.note = example.boxes, example.pair.size_hw, example.note
        found.digest = hashlib.sha256(sample.files[0].read_bytes()).digest()
        if boxes is not None:
            found.faults += _box_faults(boxes, found.size_hw)
        if example.mask is not None:
            counts = np.bincount(example.mask.ravel()).tolist()
            found.pixels.update(dict(zip(dataset.mask_classes, counts, strict=False)))
    if boxes is not None:
        found.boxes.update(dataset.box_classes[label] for label in boxes.labels[~boxes.ignored])
        found.ignored = len(np.unique(boxes.xyxy[boxes.ignored], axis=0))
    return found


def _box_faults(boxes: Boxes, size_hw: SizeHW) -> Iterator[str]:
    height, width = size_hw
    areas, inside = box_areas(boxes.xyxy), box_intersections(boxes.xyxy, np.array([[0, 0, width, height]]))[:, 0]
    if (areas == 0).any():
        yield "a box has no area. Remove it."
    if (inside < areas / 2).any():
        yield f"a box lies mostly outside the {width}x{height} frame. Check that it was drawn at this size."
    if len(np.unique(np.c_[boxes.xyxy, boxes.labels], axis=0)) < len(areas):
        yield "a box is given twice. Remove one."


def _leaks(copies: Sequence[tuple[str, str]]) -> Iterator[Problem]:
    """test_night is part of test, and trainval is made of train and val: those share frames by design."""
    by_split = dict(copies)
    for a, b in combinations(by_split, 2):
        kinds = {split_named_in(a) or a, split_named_in(b) or b}
        if len(kinds) > 1 and ("trainval" not in kinds or kinds & {"test", "testing"}):
            other = "" if by_split[a] == by_split[b] else f" (as {by_split[b]})"
            yield Problem(by_split[a], f"the same frame is in {a} and in {b}{other}. Keep it in one split.")


def _summary(dataset: Dataset, split: str, samples: Sequence[Sample], contents: Sequence[_Contents]) -> Iterator[str]:
    parts = Counter(part for sample in samples for part in sample.parts)
    bands = [word for part, word in BANDS.items() if parts[part]]
    kind = "pairs" if len(bands) == 2 else f"{bands[0]} frames" if bands else "frames without their images"
    if len(bands) == 2 and (whole := sum(sample.parts >= BANDS.keys() for sample in samples)) < len(samples):
        kind = f"frames, {whole} with both bands"
    times = Counter(sample.night for sample in samples)
    yield f"{split}: {len(samples)} {kind}" + (
        f", {times[False]} by day and {times[True]} by night" if len(times) > (None in times) else ""
    )

    sizes = Counter(f"{found.size_hw[1]}x{found.size_hw[0]}" for found in contents if found.size_hw)
    if sizes:
        yield f"  size: {sizes.most_common(1)[0][0]}" + (f" and {len(sizes) - 1} others" if len(sizes) > 1 else "")
    if parts["boxes"]:
        boxes = sum((found.boxes for found in contents), Counter[str]())
        yield f"  boxes on {parts['boxes']}: " + ", ".join(f"{name} {boxes[name]}" for name in dataset.box_classes)
    if ignored := sum(found.ignored for found in contents):
        yield f"  ignored, as crowds or doubtful: {ignored} boxes"
    if parts["mask"]:
        pixels = sum((found.pixels for found in contents), Counter[str]())
        shares = (f"{name} {pixels[name] / max(pixels.total(), 1):.2%}" for name in dataset.mask_classes)
        yield f"  masks on {parts['mask']}: {', '.join(shares)}"
    if parts["saliency"]:
        yield f"  saliency on {parts['saliency']}"
    if unlabelled := sum(sample.parts <= BANDS.keys() for sample in samples):
        yield f"  no labels on {unlabelled}"
    for note, count in Counter(found.note for found in contents if found.note).items():
        yield f"  on {count}, {note}"
