"""The demo in one picture: what went in, above what came out."""

from __future__ import annotations

from collections.abc import Sequence

import cv2
import numpy as np

from mosaic_ir.pair import Pair
from mosaic_ir.report.drawing import Mark, annotate, heat_picture
from mosaic_ir.results import Prediction
from mosaic_ir.stitching import Panorama
from mosaic_ir.thermal import to_display

WIDTH, GAP, BACKGROUND = 1600, 4, (14, 17, 23)


def poster(views: Sequence[Pair], panorama: Panorama, prediction: Prediction | None) -> np.ndarray:
    visible = [(f"Visible, {view.name}", view.rgb) for view in views if view.rgb is not None]
    thermal = [
        (f"Thermal, {view.name}", heat_picture(to_display(view.thermal.values))) for view in views if view.thermal
    ]
    down, across = _inner(panorama.valid)
    found, marks = prediction.detections if prediction else None, []
    if found:
        boxes = found.boxes - np.tile((across.start, down.start), 2)
        marks = [
            Mark(tuple(box), name, score) for box, name, score in zip(boxes, found.names, found.scores, strict=True)
        ]
    result = annotate(panorama.fused[down, across], marks)
    rows = [visible + thermal, [("Aligned, stitched, fused and searched. The scene is rendered.", result)]]
    return np.vstack([np.hstack([_panel(*panel, WIDTH // len(row)) for panel in row]) for row in rows])


def _inner(valid: np.ndarray) -> tuple[slice, slice]:
    """A rectangle that leaves the panorama's ragged edge out."""
    margin = valid.shape[1] // 25
    rows = np.flatnonzero(valid[:, margin:-margin].all(axis=1))
    columns = np.flatnonzero(valid[rows].all(axis=0))
    return slice(rows[0], rows[-1] + 1), slice(columns[0], columns[-1] + 1)


def _panel(caption: str, picture: np.ndarray, width: int) -> np.ndarray:
    inside = width - 2 * GAP
    picture = cv2.resize(
        picture, (inside, round(inside * picture.shape[0] / picture.shape[1])), interpolation=cv2.INTER_AREA
    )
    panel = cv2.copyMakeBorder(picture, 32, GAP, GAP, GAP, cv2.BORDER_CONSTANT, value=BACKGROUND)
    return cv2.putText(panel, caption, (GAP + 2, 23), cv2.FONT_HERSHEY_SIMPLEX, 0.62, (225, 230, 238), 1, cv2.LINE_AA)
