"""The frames that a model does worst on, with its misses and false boxes drawn."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from mosaic_ir.datasets.sample import Sample
from mosaic_ir.formats.images import write_image
from mosaic_ir.metrics.scorer import FrameErrors
from mosaic_ir.pair import Pair
from mosaic_ir.report.drawing import Mark, Tint, colour_of, draw, shrink
from mosaic_ir.report.frames import ReportFrame, write_frame
from mosaic_ir.results import Prediction
from mosaic_ir.thermal import to_display

SHOWN = 96
THUMBNAIL_SIDE = 320
WRONG_PIXELS = "false pixels"


@dataclass(frozen=True, eq=False)
class Faults:
    """Of one frame, at the score that is judged."""

    index: int  # among the samples that were scored
    marks: list[Mark] | None
    wrong_boxes: int
    wrong_share: float | None = None  # of the pixels
    wrong_bits: np.ndarray | None = None

    @classmethod
    def of(cls, index: int, errors: FrameErrors, min_score: float) -> Faults:
        marks, count = None, 0
        if errors.matches:
            sure = errors.matches.at(min_score)
            marks, count = list(_marks(errors, min_score)), int(sure.missed.sum() + sure.false.sum())
        if errors.wrong is None:
            return cls(index, marks, count)
        return cls(index, marks, count, float(errors.wrong.mean()), np.packbits(errors.wrong))


def worst(frames: Iterable[Faults]) -> list[Faults]:
    faulty = (frame for frame in frames if frame.wrong_boxes or frame.wrong_share)
    return sorted(faulty, key=lambda frame: (-frame.wrong_boxes, -(frame.wrong_share or 0), frame.index))[:SHOWN]


def write_gallery(out: Path, frames: Sequence[Faults], samples: Sequence[Sample]) -> Iterator[ReportFrame]:
    for faults in frames:
        if (sample := samples[faults.index]).files:
            pair = sample.load().pair
            layers, tints, notes = _layers(pair), {}, []
            if faults.wrong_bits is not None:
                wrong = np.unpackbits(faults.wrong_bits, count=int(np.prod(pair.size_hw))).reshape(pair.size_hw)
                rgba = np.zeros((256, 4), np.uint8)
                rgba[1] = (*colour_of(WRONG_PIXELS), 110)
                tints["Wrong pixels"] = Tint(wrong, rgba, (WRONG_PIXELS,))
                notes.append(f"{faults.wrong_share:.1%} of the pixels are wrong.")
            frame = write_frame(out, sample.name, layers, marks=faults.marks or None, tints=tints, notes=notes)
            write_image(out / frame.thumbnail, _thumbnail([*layers.values()][-1], faults.marks, tints.values()))
            yield frame


def _marks(errors: FrameErrors, min_score: float) -> Iterator[Mark]:
    assert errors.matches
    every, sure = errors.matches, errors.matches.at(min_score)
    truth, classes = sure.truth, sure.found.classes
    for index in np.flatnonzero(sure.missed):
        weak = every.found.scores[every.targets == index]
        note = f"its score is only {weak[0]:.2f}" if len(weak) else "not seen at any score"
        yield Mark(tuple(truth.xyxy[index].tolist()), f"missed {classes[truth.labels[index]]}", note=note)
    for verdict, found in (("false", sure.found[sure.false]), ("found", sure.found[sure.hits])):
        for box, name, score in zip(found.boxes.tolist(), found.names, found.scores, strict=True):
            yield Mark(tuple(box), f"{verdict} {name}", note=f"score {score:.2f}")
    for box, label in zip(truth.xyxy[truth.ignored].tolist(), truth.labels[truth.ignored], strict=True):
        yield Mark(tuple(box), f"ignored {classes[label]}", note="labelled as a crowd, or as difficult")


def _layers(pair: Pair) -> dict[str, np.ndarray]:
    picture = draw(pair, Prediction())
    if pair.rgb is None or not pair.thermal:
        return {"Frame": picture}
    return {"Visible": pair.rgb, "Thermal": to_display(pair.thermal.values), "Fused": picture}


def _thumbnail(picture: np.ndarray, marks: Sequence[Mark] | None, tints: Iterable[Tint]) -> np.ndarray:
    """With the errors alone, and no captions: at this size more would hide the scene."""
    small = shrink(picture, THUMBNAIL_SIDE).copy()
    wrong = [mark for mark in marks or () if mark.label.startswith(("missed", "false"))]
    for tint in () if wrong else tints:
        small[shrink(tint.indices, THUMBNAIL_SIDE, cv2.INTER_NEAREST) > 0] = tint.rgba[1, :3]
    for mark in wrong:
        left, top, right, bottom = (round(value * len(small) / len(picture)) for value in mark.box)
        cv2.rectangle(small, (left - 2, top - 2), (right + 1, bottom + 1), colour_of(mark.label), 2)
    return small
