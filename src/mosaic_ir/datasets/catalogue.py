"""Gathers what a layout finds into a data set."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

from mosaic_ir.classes import IGNORE, plain
from mosaic_ir.datasets.frame import FrameFiles, FrameReader
from mosaic_ir.datasets.listing import child
from mosaic_ir.datasets.pair_reader import COLOUR_BAR, PairReader
from mosaic_ir.datasets.sample import Dataset
from mosaic_ir.errors import MosaicError, Problem
from mosaic_ir.formats.images import read_header
from mosaic_ir.formats.labels.box import Box
from mosaic_ir.formats.labels.class_lists import DATA_YAMLS, Colour
from mosaic_ir.formats.labels.data_yaml import Band, DataYaml, read_data_yaml
from mosaic_ir.formats.labels.text import read_lines
from mosaic_ir.sources import Inputs

BANDS: dict[Band, str] = {"rgb": "visible", "thermal": "thermal"}
DONT_CARE = "dontcare"
LEAST_OUTLINED = 0.25  # of the objects, for their outlines to be enough to learn masks from


@dataclass
class Catalogue:
    root: Path
    layout: str
    box_classes: tuple[str, ...] = ()
    mask_classes: tuple[str, ...] = ()
    mask_colours: tuple[Colour, ...] = ()  # of each class, where masks are in colour
    palette: str | None = None  # for false colour that no known palette fits
    own_yaml: Path | None = None  # one that describes the set in place of its data.yaml
    states_sizes: bool = True  # whether the sizes in its VOC files are checked against the frames
    splits: dict[str, list[FrameFiles]] = field(default_factory=dict)
    problems: list[Problem] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    taken_as_empty: int = 0  # frames with no YOLO file

    @property
    def frames(self) -> Iterator[FrameFiles]:
        return (frame for frames in self.splits.values() for frame in frames)

    @property
    def yaml(self) -> Path:
        return self.own_yaml or child(self.root, *DATA_YAMLS) or self.root / DATA_YAMLS[0]

    @cached_property
    def description(self) -> DataYaml:
        return read_data_yaml(self.yaml) if self.yaml.is_file() else DataYaml()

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

    def note_guess(self, guess: str, band: Band) -> None:
        other = BANDS["rgb" if band == "thermal" else "thermal"]
        self.notes.append(f"{guess} If that is wrong, add the line `band: {other}` to {self.yaml.name}.")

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
        self.name_box_classes(sorted({box.name for frame in self.frames for box in frame.boxes or ()}))
        self._ignore_dont_care()
        every = list(self.frames)
        box_classes = self.box_classes if any(frame.boxes is not None for frame in every) else ()
        mask_classes = self.mask_classes if any(frame.mask for frame in every) else ()
        if outlined := not mask_classes and self._is_outlined():
            mask_classes = ("unlabelled", *box_classes)
        reader = FrameReader(self._pairs(), box_classes, mask_classes, self.mask_colours, outlined, self._drawn_on())
        splits = {split: [reader.sample(frame) for frame in frames] for split, frames in self.splits.items()}
        problems = tuple(dict.fromkeys(self.problems))
        return Dataset(self.root, self.layout, splits, box_classes, mask_classes, problems, tuple(self.notes))

    def _ignore_dont_care(self) -> None:
        """HIT-UAV and KITTI mark with this name what their labellers could not tell, which may be of any class."""
        real = tuple(name for name in self.box_classes if plain(name) != DONT_CARE)
        if not 0 < len(real) < len(self.box_classes):
            return

        def meant(box: Box) -> list[Box]:
            return [replace(box, name=name, ignored=True) for name in real] if plain(box.name) == DONT_CARE else [box]

        self.box_classes = real
        self.notes.append("DontCare is no class: its boxes count neither for nor against a model.")
        for frames in self.splits.values():
            frames[:] = (replace(f, boxes=f.boxes and [new for box in f.boxes for new in meant(box)]) for f in frames)

    def _pairs(self) -> PairReader:
        said, bar = self.description, child(self.root, COLOUR_BAR)
        inputs = Inputs(self.root, rig=child(self.root, "rig.json"), black_hot=said.black_hot, palette=said.palette)
        matches = [frame.match for frame in self.frames if frame.files]
        return PairReader(inputs, matches, str(bar) if bar else self.palette)

    def _is_outlined(self) -> bool:
        counts = Counter(bool(box.outline) for frame in self.frames for box in frame.boxes or () if not box.ignored)
        # A class that is named like the background would share its id.
        fit = len(self.box_classes) < IGNORE and "unlabelled" not in map(plain, self.box_classes)
        if counts[True] and not (fit and counts[True] >= LEAST_OUTLINED * counts.total()):
            self.notes.append(f"{counts[True]} of {counts.total()} objects have an outline. Only their boxes are used.")
            return False
        return bool(counts[True])

    def _drawn_on(self) -> Band:
        """Which band the boxes were drawn on. It matters only where the bands differ in size."""
        if self.description.band:
            return self.description.band
        frames = [frame for frame in self.frames if len(frame.files) == 2 and frame.boxes]
        named = Counter(frame.drawn_on for frame in frames if frame.drawn_on).most_common(1)
        band: Band = named[0][0] if named else "thermal"
        with suppress(MosaicError):  # a damaged frame is named when it is read
            sizes = [read_header(file).size_hw for frame in frames[:1] for file in frame.files]
            if len(set(sizes)) == 2 and not all(frame.size_hw in sizes for frame in frames):
                height, width = sizes[0]
                boxes = (box for frame in frames for box in frame.boxes or ())
                if not named and any(box.xyxy[2] > 1.1 * width or box.xyxy[3] > 1.1 * height for box in boxes):
                    band = "rgb"
                self.note_guess(f"The boxes were taken as drawn on the {BANDS[band]} band.", band)
        return band
