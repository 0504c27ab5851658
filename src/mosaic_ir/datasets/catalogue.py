"""Gathers what a layout finds into a data set."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from mosaic_ir.classes import IGNORE, plain
from mosaic_ir.datasets.frame import COLOUR_BAR, FrameFiles, FrameReader
from mosaic_ir.datasets.sample import Dataset
from mosaic_ir.errors import MosaicError, Problem
from mosaic_ir.formats.labels.text import read_lines


@dataclass
class Catalogue:
    root: Path
    layout: str
    box_classes: tuple[str, ...] = ()
    mask_classes: tuple[str, ...] = ()
    palette: str | None = None  # for false colour that no known palette fits
    splits: dict[str, list[FrameFiles]] = field(default_factory=dict)
    problems: list[Problem] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    taken_as_empty: int = 0  # frames with no YOLO file

    @property
    def frames(self) -> Iterator[FrameFiles]:
        return (frame for frames in self.splits.values() for frame in frames)

    def add(self, split: str, frame: FrameFiles) -> None:
        self.splits.setdefault(split, []).append(frame)

    def name_box_classes(self, names: Sequence[str]) -> None:
        """Person and person are one class, under the spelling that came first."""
        spellings: dict[str, str] = {}
        for name in (*self.box_classes, *names):
            spellings.setdefault(plain(name), name.strip())
        self.box_classes = tuple(spellings.values())

    def entries(self, path: Path) -> list[str]:
        """The lines of a split's list."""
        if not (lines := read_lines(path)):
            self.leave_out(path.name, f"{path} lists no frame. Fill it or remove it.")
        return lines

    def leave_out(self, name: str, reason: str) -> None:
        self.problems.append(Problem(name, reason))

    @contextmanager
    def attempt(self, name: str) -> Iterator[None]:
        """One bad frame is listed as a problem, and the rest are still read."""
        try:
            yield
        except MosaicError as error:
            self.leave_out(name, str(error))

    def dataset(self) -> Dataset:
        if not self.splits:
            cause = f"{self.problems[0].name}: {self.problems[0].reason}" if self.problems else "Its folders are empty."
            raise MosaicError(f"{self.root} holds no usable frame. {cause}")
        if len(self.mask_classes) > IGNORE:
            raise MosaicError(f"{self.root} names {len(self.mask_classes)} mask classes. Merge them into {IGNORE}.")
        if self.taken_as_empty:
            self.notes.append(f"Frames with no YOLO file count as holding no object: there are {self.taken_as_empty}.")
        every = list(self.frames)
        self.name_box_classes(sorted({box.name for frame in every for box in frame.boxes or ()}))
        box_classes = self.box_classes if any(frame.boxes is not None for frame in every) else ()
        mask_classes = self.mask_classes if any(frame.mask for frame in every) else ()
        bar = self.root / COLOUR_BAR
        reader = FrameReader(box_classes, mask_classes, str(bar) if bar.is_file() else self.palette)
        splits = {split: [reader.sample(frame) for frame in frames] for split, frames in self.splits.items()}
        problems = tuple(dict.fromkeys(self.problems))
        return Dataset(self.root, self.layout, splits, box_classes, mask_classes, problems, tuple(self.notes))
