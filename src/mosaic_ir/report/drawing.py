"""Pictures for people. A class has the same colour in every picture and on the page."""

from __future__ import annotations

import colorsys
import zlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from mosaic_ir import fusion
from mosaic_ir.errors import MosaicError
from mosaic_ir.pair import Pair
from mosaic_ir.results import Detections, Prediction
from mosaic_ir.thermal import to_display

_COLOURS = {
    "person": (40, 235, 150),
    "car": (80, 180, 255),
    "bicycle": (255, 210, 60),
    "bike": (255, 210, 60),
    "hot spot": (255, 255, 255),
    "seam": (90, 255, 255),
    "salient": (60, 220, 255),
}
_MASK_ALPHA = 90


@dataclass(frozen=True)
class Mark:
    """A labelled box. One without a score is never hidden by the page's score filter."""

    box: tuple[float, float, float, float]  # xyxy along pixel edges
    label: str
    score: float | None = None
    note: str = ""
    number: int | None = None  # of a finding or a track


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


def colour_of(label: str) -> tuple[int, int, int]:
    hue = zlib.crc32(label.encode(errors="replace")) % 360 / 360
    red, green, blue = (round(255 * part) for part in colorsys.hsv_to_rgb(hue, 0.6, 1))
    return _COLOURS.get(label.lower(), (red, green, blue))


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


def annotate(picture: np.ndarray, marks: Sequence[Mark], tints: Iterable[Tint] = ()) -> np.ndarray:
    """An RGB copy of a grey or RGB picture, with the tints and the labelled boxes on it."""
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
    zoom = max(1.0, min(drawn.shape[:2]) / 600)
    for mark in sorted(marks, key=lambda mark: mark.score or 0):  # the surest on top
        _draw_mark(drawn, mark, zoom)
    return drawn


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
    ids = getattr(detections, "ids", None)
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


def _draw_mark(picture: np.ndarray, mark: Mark, zoom: float) -> None:
    left, top, right, bottom = map(round, mark.box)
    colour, weight, pad = colour_of(mark.label), round(zoom), round(3 * zoom)
    cv2.rectangle(picture, (left, top), (right - 1, bottom - 1), colour, weight)
    text = mark.label if mark.score is None else f"{mark.label} {mark.score:.2f}"
    text = text if mark.number is None else f"{mark.label} #{mark.number}"
    font = cv2.FONT_HERSHEY_SIMPLEX, 0.4 * zoom
    (width, height), _ = cv2.getTextSize(text, *font, weight)
    x, y = max(0, min(left, picture.shape[1] - width - 2 * pad)), max(top, height + 2 * pad)
    cv2.rectangle(picture, (x, y - height - 2 * pad), (x + width + 2 * pad, y), colour, cv2.FILLED)
    cv2.putText(picture, text, (x + pad, y - pad), *font, (10, 12, 16), weight, cv2.LINE_AA)
