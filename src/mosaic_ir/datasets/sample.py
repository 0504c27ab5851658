"""What every data set layout is read into."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from mosaic_ir.errors import Problem
from mosaic_ir.formats.labels.box import CocoIds
from mosaic_ir.pair import Pair

if TYPE_CHECKING:
    from mosaic_ir.datasets.frame import FrameFiles


@dataclass(frozen=True, eq=False)
class Boxes:
    xyxy: np.ndarray  # (N, 4) float32 along pixel edges
    labels: np.ndarray  # (N,) int64 indices into `Dataset.box_classes`
    ignored: np.ndarray  # (N,) bool: crowds and flagged boxes, which are neither object nor background


@dataclass(frozen=True, eq=False)
class Example:
    """An aligned pair with its labels. None means unlabelled; empty `boxes` mean that nothing is there."""

    pair: Pair
    boxes: Boxes | None = None
    mask: np.ndarray | None = None  # (H, W) uint8 indices into `Dataset.mask_classes`, or IGNORE
    saliency: np.ndarray | None = None  # (H, W) bool
    note: str = ""  # what was mended in reading it
    recorded: Pair | None = None  # `pair` before it was aligned


@dataclass(frozen=True)
class Sample:
    """One frame of a data set, known by its files and read on demand."""

    name: str
    parts: frozenset[str]  # of "rgb", "thermal", "boxes", "mask" and "saliency"
    load: Callable[[], Example]
    night: bool | None = None
    files: tuple[Path, ...] = ()  # those of its bands, thermal first
    boxes: Boxes | None = None  # as their file states them, where that is in pixels. `load` puts them on the grid
    ids: CocoIds | None = None
    source: FrameFiles | None = None  # what it is read from


@dataclass(frozen=True)
class Dataset:
    root: Path
    layout: str
    splits: dict[str, list[Sample]]
    box_classes: tuple[str, ...] = ()
    mask_classes: tuple[str, ...] = ()
    problems: tuple[Problem, ...] = ()  # orphans and bad label files: what was left out of `splits`
    notes: tuple[str, ...] = ()
