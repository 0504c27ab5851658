"""The frames to label, each with its first labels: picked from unlabelled inputs, or those of a data set."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from math import ceil
from pathlib import Path

import numpy as np

from mosaic_ir.datasets.layouts import open_dataset
from mosaic_ir.datasets.layouts.pairs import is_night
from mosaic_ir.datasets.sample import Dataset, Sample
from mosaic_ir.datasets.splits import TEST, VALIDATION, is_split_name
from mosaic_ir.errors import MosaicError, Problem
from mosaic_ir.formats.labels.box import Box
from mosaic_ir.inference.predictor import Predictor
from mosaic_ir.jobs.label.options import LabelOptions
from mosaic_ir.labelling.drafts import boxes_of, outlined, owners_in_mask
from mosaic_ir.labelling.selection import choose, glance, uncertainty
from mosaic_ir.pair import Pair
from mosaic_ir.report.progress import progress
from mosaic_ir.sources import Source

MOST_GLANCED = 10_000  # frames, evenly spread over a longer input
MOST_PER_SECOND = 5
CANDIDATES = 3  # frames that the model sees for each one that is kept
DOUBTFUL_FROM = 0.1
HELD_OUT = 5  # one frame in so many


@dataclass(frozen=True, eq=False)
class ToLabel:
    pair: Pair  # aligned
    boxes: list[Box]
    split: str
    night: bool | None = None


class PickedFrames:
    """Reads the inputs three times, so that no more than one frame is in memory."""

    def __init__(self, sources: Sequence[Source], model: Predictor | None, options: LabelOptions) -> None:
        self._sources, self._model, self._options = sources, model, options
        self.classes, self._names = options.class_names(model.box_classes if model else ())
        self.problems = list(dict.fromkeys(problem for source in sources for problem in source.problems))
        self.notes: list[str] = []
        self._boxes: dict[str, list[Box]] = {}

    def pick(self) -> int:
        """The number of frames that were picked."""
        known, glances, count = list(self._known()), self._glances(), self._options.count
        names = list(glances)
        if not names:
            raise MosaicError(f"no frame could be read. {self.problems[0].name}: {self.problems[0].reason}")
        names = [names[i] for i in choose([*glances.values()], count * (CANDIDATES if self._model else 1), None, known)]
        if not names:
            raise MosaicError("every frame looks like one in the data sets of --unlike. Give other recordings.")
        doubts = self._draft(names)
        names = [name for name in names if name in doubts]
        chosen = choose([glances[name] for name in names], count, [doubts[name] for name in names], known)
        self._boxes = {names[index]: self._boxes[names[index]] for index in chosen}
        self.notes += dict.fromkeys(note for source in self._sources for note in source.notes)
        if len(chosen) < min(count, len(glances)):
            self.notes.append(f"Only {len(chosen)} frames differ from each other, and from those labelled before.")
        return len(chosen)

    def __iter__(self) -> Iterator[ToLabel]:
        splits = dict(zip(self._boxes, hold_out(len(self._boxes)), strict=True))
        for pair in self._read(self._boxes):
            yield ToLabel(pair, self._boxes[pair.name], splits[pair.name], is_night(pair.name))

    def _known(self) -> Iterator[np.ndarray]:
        for dataset in map(open_dataset, self._options.unlike):
            for sample in (sample for samples in dataset.splits.values() for sample in samples if sample.files):
                with suppress(MosaicError):  # a frame that cannot be read is like no other
                    yield glance(sample.load().pair)

    def _glances(self) -> dict[str, np.ndarray]:
        counts = [source.count or 0 for source in self._sources]
        glances, least = {}, ceil(sum(counts) / max(MOST_GLANCED, self._options.count)) or 1
        # Neighbouring frames of a video are alike, but a short one must still give as many as were asked for.
        most = max(1, sum(counts) // (CANDIDATES * self._options.count))
        steps = [max(least, min(most, round((source.fps or 0) / MOST_PER_SECOND))) for source in self._sources]
        with progress("Looking", sum(ceil(count / step) for count, step in zip(counts, steps, strict=True))) as advance:
            for source, step in zip(self._sources, steps, strict=True):
                for item in source.pairs(shard=(0, step)):
                    if isinstance(item, Problem):
                        self.problems.append(item)
                    else:
                        glances[item.name] = glance(item.aligned())
                    advance()
        return glances

    def _draft(self, names: Sequence[str]) -> dict[str, float]:
        """Keeps the model's boxes for these frames, and gives its uncertainty of each."""
        options, self._boxes = self._options, {name: [] for name in names}
        if not self._model or not self._model.box_classes:
            return dict.fromkeys(names, 0)
        doubts, least = {}, min(DOUBTFUL_FROM, options.min_score)
        with progress("Predicting", len(names)) as advance:
            for pair, prediction in self._model.predict_many(self._read(self._boxes), min_score=least):
                found = prediction.detections
                assert found is not None
                # Of classes that are all new to it, whatever it half sees may be one.
                doubts[pair.name] = uncertainty(found[np.isin(found.names, list(self._names or found.classes))])
                boxes = boxes_of(found[found.scores >= options.min_score], self._names, pair.size_hw)
                if options.with_outlines and not options.masks and prediction.mask is not None:
                    boxes = outlined(boxes, owners_in_mask(boxes, prediction, self._names))
                self._boxes[pair.name] = boxes
                advance()
        return doubts

    def _read(self, names: Collection[str]) -> Iterator[Pair]:
        for source in self._sources:
            for item in source.pairs(skip=_AllBut(names)):
                if isinstance(item, Pair):
                    yield item.aligned()
                elif item not in self.problems:
                    self.problems.append(item)


class LabelledFrames:
    """Every frame of a data set that has boxes, in the split that it was in."""

    def __init__(self, dataset: Dataset) -> None:
        self.classes, self.problems, self.notes = dataset.box_classes, list(dataset.problems), list(dataset.notes)
        self._frames: dict[tuple[Path, ...], tuple[Sample, str]] = {}
        for kind in ("train", "val", "test"):  # a frame that is in two splits stays held out
            for samples in (samples for split, samples in dataset.splits.items() if _kind_of(split) == kind):
                self._frames |= {each.files: (each, kind) for each in samples if each.files and "boxes" in each.parts}
        if not any(map(is_split_name, dataset.splits)):
            for files, kind in zip(self._frames, hold_out(len(self._frames)), strict=True):
                self._frames[files] = self._frames[files][0], kind

    def pick(self) -> int:
        return len(self._frames)

    def __iter__(self) -> Iterator[ToLabel]:
        for sample, split in self._frames.values():
            try:
                example = sample.load()
            except MosaicError as error:
                self.problems.append(Problem(sample.name, str(error)))
                continue
            assert example.boxes is not None
            rows = zip(example.boxes.labels, example.boxes.xyxy.tolist(), strict=True)
            boxes = [Box(self.classes[label], tuple(xyxy)) for label, xyxy in rows]
            boxes = [replace(box, ignored=bool(flag)) for box, flag in zip(boxes, example.boxes.ignored, strict=True)]
            yield ToLabel(example.pair, boxes, split, sample.night)


def hold_out(count: int) -> list[str]:
    """The split of each frame. Those held out come in up to four runs, since neighbouring frames look alike."""
    run = max(1, count // (4 * HELD_OUT))
    held = [index // run % HELD_OUT == HELD_OUT - 1 for index in range(count)]
    return ["val" if flag else "train" for flag in held]


def _kind_of(split: str) -> str:
    return "val" if split.startswith(VALIDATION) else "test" if split.startswith(TEST) else "train"


@dataclass(frozen=True)
class _AllBut:
    names: Collection[str]

    def __contains__(self, name: object) -> bool:
        return name not in self.names
