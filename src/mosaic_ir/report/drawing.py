"""Pictures for people. A class has the same colour in every picture and on the page."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from mosaic_ir import fusion
from mosaic_ir.errors import MosaicError, named_arguments
from mosaic_ir.pair import Pair
from mosaic_ir.report.colours import colour_of
from mosaic_ir.report.labels import Box, LabelPlacer, leader
from mosaic_ir.report.readings import MINUS, Reading, worded
from mosaic_ir.results import Detections, Prediction
from mosaic_ir.thermal import Levels, Unit, to_display

__all__ = ["Mark", "Tint", "annotate", "colour_of", "draw", "heat_picture", "shrink"]

FONTS = Path(__file__).with_name("fonts")
_INK = (10, 12, 16)
_MOST_READINGS, _MOST_CROSSES = 8, 24  # more would hide the picture
_MASK_ALPHA = 90


@dataclass(frozen=True)
class Mark:
    """A labelled box. One without a score is never hidden by the page's score filter."""

    box: tuple[float, float, float, float]  # xyxy along pixel edges
    label: str
    score: float | None = None
    note: str = ""
    number: int | None = None  # of a finding or a track
    reading: Reading | None = None  # of a finding
    key: tuple[str, int, int] | None = None  # a survey's name for it within its frame: kind, x and y

    @property
    def rank(self) -> tuple[float, float]:
        """The lowest is the most important."""
        return -(self.reading.severity if self.reading else 0), -(self.score or 0)

    def enlarged(self, zoom: int) -> Mark:
        left, top, right, bottom = (edge * zoom for edge in self.box)
        reading = self.reading and replace(self.reading, xy=(self.reading.xy[0] * zoom, self.reading.xy[1] * zoom))
        return replace(self, box=(left, top, right, bottom), reading=reading)

    @property
    def text(self) -> str:
        if self.reading:
            return str(self.reading) if self.number is None else f"{self.number}:  {self.reading}"
        if self.number is not None:
            return f"{self.label} #{self.number}"
        return self.label if self.score is None else f"{self.label} {self.score:.2f}"


@dataclass(frozen=True, eq=False)
class Scale:
    """What a thermal picture's colours stand for."""

    colours: np.ndarray  # (256, 3) uint8
    levels: Levels
    unit: Unit


@dataclass(frozen=True, eq=False)
class Tint:
    """A see-through colouring of a frame."""

    indices: np.ndarray  # (H, W) uint8
    rgba: np.ndarray  # (256, 4) uint8, for each index
    legend: tuple[str, ...]  # the classes that occur

    @classmethod
    def of_mask(cls, mask: np.ndarray, classes: Sequence[str]) -> Tint:
        """Class 0 is the background, which stays clear."""
        rgba = np.zeros((256, 4), np.uint8)
        counts = cv2.calcHist([mask], [0], None, [256], [0, 256]).ravel()
        shown = [index for index in range(1, len(classes)) if counts[index]]
        for index in shown:
            rgba[index] = (*colour_of(classes[index]), _MASK_ALPHA)
        return cls(mask, rgba, tuple(classes[index] for index in shown))

    @classmethod
    def of_saliency(cls, grey: np.ndarray) -> Tint:
        rgba = np.array([(*colour_of("salient"), level // 2) for level in range(256)], np.uint8)
        return cls(grey, rgba, ("salient",))

    @classmethod
    def of_seams(cls, owners: np.ndarray) -> Tint:
        """Lines between the views of a panorama. `owners` (H, W) numbers them from 1, with 0 for none."""
        seams = np.zeros(owners.shape, np.uint8)
        for one, other in ((np.s_[1:], np.s_[:-1]), (np.s_[:, 1:], np.s_[:, :-1])):
            seams[one] |= (owners[one] != owners[other]) & (owners[one] > 0) & (owners[other] > 0)
        weight = max(2, round(max(owners.shape) / 700))
        rgba = np.zeros((256, 4), np.uint8)
        rgba[1] = (*colour_of("seam"), 230)
        return cls(cv2.dilate(seams, np.ones((weight, weight), np.uint8)), rgba, ("seam",))


def shrink(picture: np.ndarray, side: int, interpolation: int = cv2.INTER_AREA) -> np.ndarray:
    """The picture with no side longer than `side`."""
    height, width = picture.shape[:2]
    scale = side / max(height, width)
    if scale >= 1:
        return picture
    size_wh = max(1, round(width * scale)), max(1, round(height * scale))
    return cv2.resize(picture, size_wh, interpolation=interpolation)


def heat_picture(display: np.ndarray) -> np.ndarray:
    """A thermal frame from `thermal.to_display`, in colours whose lightness rises with it."""
    return cv2.cvtColor(cv2.applyColorMap(display, cv2.COLORMAP_INFERNO), cv2.COLOR_BGR2RGB)


def annotate(
    picture: np.ndarray, marks: Sequence[Mark], tints: Iterable[Tint] = (), scale: Scale | None = None
) -> np.ndarray:
    """An RGB copy of a grey or RGB picture, with the tints, the labelled boxes and a colour bar on it."""
    drawn = cv2.cvtColor(picture, cv2.COLOR_GRAY2RGB) if picture.ndim == 2 else picture.copy()
    for tint in tints:
        x, y, width, height = cv2.boundingRect(tint.indices)
        if width:
            area, alpha = np.s_[y : y + height, x : x + width], tint.rgba[:, 3:] / 255
            kept, added = (
                cv2.applyColorMap(tint.indices[area], table.astype(np.uint8)[:, None])
                for table in (np.repeat(255 * (1 - alpha), 3, axis=1), tint.rgba[:, :3] * alpha)
            )
            drawn[area] = cv2.add(cv2.multiply(drawn[area], kept, scale=1 / 255), added)
    _draw_marks(drawn, marks, [_draw_colour_bar(drawn, scale)] if scale and drawn.shape[1] >= 240 else [])
    return drawn


@named_arguments
def draw(pair: Pair, result: Prediction | Detections) -> np.ndarray:
    """The pair's picture (H, W, 3) with the result on it: fused where there are both bands."""
    if not isinstance(pair, Pair) or not isinstance(result, Prediction | Detections):
        raise MosaicError("draw takes a Pair, and the Prediction or the Detections that were found in it.")
    prediction = Prediction(result) if isinstance(result, Detections) else result
    if any(each is not None and each.shape != pair.size_hw for each in (prediction.mask, prediction.saliency)):
        raise MosaicError(f"this result was found in a pair of another size than {pair.name}. Give that pair.")
    return annotate(_picture_of(pair), marks_of(prediction.detections), tints_of(prediction).values())


def marks_of(detections: Detections | None) -> list[Mark]:
    if detections is None:
        return []
    ids = detections.ids
    return [
        Mark(tuple(box.tolist()), name, float(score), number=None if ids is None else int(ids[index]))
        for index, (box, name, score) in enumerate(
            zip(detections.boxes, detections.names, detections.scores, strict=True)
        )
    ]


def tints_of(prediction: Prediction) -> dict[str, Tint]:
    tints = {}
    if prediction.mask is not None:
        tints["Masks"] = Tint.of_mask(prediction.mask, prediction.mask_classes)
    if prediction.saliency is not None:
        tints["Saliency"] = Tint.of_saliency((prediction.saliency * 255 + 0.5).astype(np.uint8))
    return tints


def _picture_of(pair: Pair) -> np.ndarray:
    if pair.thermal is None:
        assert pair.rgb is not None
        return pair.rgb
    return to_display(pair.thermal.values, pair.thermal.levels) if pair.rgb is None else fusion.fuse(pair)


def _draw_marks(picture: np.ndarray, marks: Sequence[Mark], keep_clear: Sequence[Box]) -> None:
    zoom = max(1.0, min(picture.shape[:2]) / 600)
    line, weight, arm = round(16 * zoom), round(zoom), round(6 * zoom)
    marks = sorted(marks, key=lambda mark: mark.rank)
    peaks = [(x - arm, y - arm, x + arm, y + arm) for x, y in (mark.reading.xy for mark in marks if mark.reading)]
    placer = LabelPlacer(picture.shape[1::-1], [mark.box for mark in marks], [*peaks, *keep_clear], line)
    for mark in reversed(marks):
        left, top, right, bottom = map(round, mark.box)
        cv2.rectangle(picture, (left, top), (right - 1, bottom - 1), colour_of(mark.label), weight)
        if mark.reading and mark.rank <= marks[:_MOST_CROSSES][-1].rank:
            _draw_cross(picture, mark.reading.xy, arm, weight, colour_of(mark.label))
    placed = []
    for index, mark in enumerate(marks):
        if mark.reading and index >= _MOST_READINGS:
            continue
        sprite = _lettering(mark.text, line, colour_of(mark.label))
        if label := placer.place(tuple(map(round, mark.box)), sprite.shape[1], line):  # type: ignore[arg-type]
            x, y, *end = map(round, leader(mark.box, label))
            if abs(x - end[0]) + abs(y - end[1]) > 2:
                cv2.line(picture, (x, y), end, colour_of(mark.label), weight, cv2.LINE_AA)
            placed.append((sprite, round(label[0]), round(label[1])))
    for each in placed:
        _paste(picture, *each)


def _draw_cross(picture: np.ndarray, xy: tuple[float, float], arm: int, weight: int, colour: Sequence[int]) -> None:
    """Open in the middle, so that the peak itself shows."""
    centre, ways = np.floor(xy), np.array([[1, 0], [-1, 0], [0, 1], [0, -1]])
    arms = (centre + ways[:, None] * np.array([arm // 2, arm])[:, None]).astype(np.int32)
    for ink, extra in ((_INK, 2), (colour, 0)):
        cv2.polylines(picture, list(arms), False, ink, weight + extra)


def _draw_colour_bar(picture: np.ndarray, scale: Scale) -> Box:
    line = round(16 * max(1.0, min(picture.shape[:2]) / 600))
    low, high = (_lettering(worded(level, scale.unit), line, (255, 255, 255)) for level in scale.levels)
    ramp = cv2.resize(scale.colours[None], (5 * line, line))
    bar = np.hstack([low, ramp, high])
    x, y = max(0, picture.shape[1] - bar.shape[1]), max(0, len(picture) - line)
    _paste(picture, bar, x, y)
    return x, y, picture.shape[1], len(picture)


def _paste(picture: np.ndarray, sprite: np.ndarray, x: int, y: int) -> None:
    window = picture[y : y + len(sprite), x : x + sprite.shape[1]]
    window[:] = sprite[: len(window), : window.shape[1]]


@lru_cache(512)
def _lettering(text: str, line: int, colour: tuple[int, int, int]) -> np.ndarray:
    text = text.replace(MINUS, "\N{EN DASH}")  # the font has no minus sign
    font = _font(line, wide=any(letter >= "\u2e80" for letter in text))
    sprite = Image.new("RGB", (round(font.getlength(text) + line / 2), line), colour)
    ImageDraw.Draw(sprite).text((line / 4, 0.77 * line), text, _INK, font, "ls")
    return np.asarray(sprite)


@lru_cache(8)
def _font(line: int, wide: bool) -> ImageFont.FreeTypeFont:
    return ImageFont.truetype(FONTS / ("wqy-microhei.ttc" if wide else "NotoSans-Bold.ttf"), round(0.72 * line))
