"""What clips and snapshots show: the bands side by side, with the zones and the tracks."""

from __future__ import annotations

from dataclasses import dataclass, field, replace

import cv2
import numpy as np

from mosaic_ir.pair import Pair
from mosaic_ir.report.drawing import Mark, annotate, heat_picture
from mosaic_ir.report.watch import PLACE_COLOURS
from mosaic_ir.thermal import to_display
from mosaic_ir.tracking.zones import Line, Zones

SIDE = 640  # of one band
PORTRAIT_HW = 150, 112  # of one band on a track's card

_FONT = cv2.FONT_HERSHEY_SIMPLEX, 0.45


@dataclass(frozen=True, eq=False)
class View:
    """A frame as it waits in the seconds before an event. Nothing is drawn until it is needed."""

    time: float
    bands: dict[str, np.ndarray]  # visible in RGB, thermal in grey
    marks: list[Mark] = field(default_factory=list)  # on the pair's grid
    caption: str = ""
    unmoved: dict[int, Mark] = field(default_factory=dict)  # by track, to be drawn if it turns out to move


class Painter:
    def __init__(self, first: Pair, zones: Zones) -> None:
        self.bands = [*["visible"] * (first.rgb is not None), *["thermal"] * bool(first.thermal)]
        self._zones, self._scale = zones, SIDE / max(first.size_hw)
        height, width = self._band_hw = tuple(max(2, 2 * round(side * self._scale / 2)) for side in first.size_hw)
        self.size_hw = height, width * len(self.bands)

    def view(self, grid: Pair, time: float, marks: list[Mark], caption: str) -> View:
        bands = {} if grid.rgb is None else {"visible": self._resized(grid.rgb)}
        if grid.thermal:
            bands["thermal"] = self._resized(to_display(grid.thermal.values, grid.thermal.levels))
        return View(time, bands, marks, caption)

    def paint(self, view: View) -> np.ndarray:
        marks = [replace(mark, box=tuple((np.array(mark.box) * self._scale).tolist())) for mark in view.marks]
        panels = []
        for band in self.bands:
            panel = self.plain(view, band)
            self._draw_places(panel)
            panels.append(annotate(panel, marks))
            if band not in view.bands:
                _write(panels[-1], f"no {band} signal", (12, 24))
        _write(panels[0], view.caption, (8, self._band_hw[0] - 8))
        return cv2.hconcat(panels)

    def plain(self, view: View, band: str) -> np.ndarray:
        if (picture := view.bands.get(band)) is None:
            return np.full((*self._band_hw, 3), 24, np.uint8)
        return heat_picture(picture) if band == "thermal" else picture.copy()

    def portrait(self, view: View, box: np.ndarray) -> np.ndarray:
        """A close look at one box, in each band that the view has."""
        centre, size = (box[:2] + box[2:]) / 2 * self._scale, (box[2:] - box[:2]) * self._scale
        height, width = PORTRAIT_HW[0], PORTRAIT_HW[1] * 2 // len(view.bands)
        zoom = min(4, *(np.array([width, height]) / (1.25 * size)))
        cut_wh = np.clip(np.rint(np.array([width, height]) / zoom), 1, 4 * SIDE).astype(int).tolist()
        cuts = (cv2.getRectSubPix(picture, cut_wh, centre.tolist()) for picture in view.bands.values())
        sized = (cv2.resize(cut, (width, height), interpolation=_interpolation(zoom)) for cut in cuts)
        return cv2.hconcat([heat_picture(cut) if cut.ndim == 2 else cut for cut in sized])

    def _resized(self, picture: np.ndarray) -> np.ndarray:
        return cv2.resize(picture, self._band_hw[::-1], interpolation=_interpolation(self._scale))

    def _draw_places(self, panel: np.ndarray) -> None:
        for kind, colour in PLACE_COLOURS.items():
            for place in getattr(self._zones, kind):
                points = np.rint(place.points * self._scale).astype(np.int32)
                cv2.polylines(panel, [points], True, colour, 1 if kind == "ignore" else 2, cv2.LINE_AA)
                if isinstance(place, Line) and place.direction != "both":
                    middle, step = points.mean(0), 14 * place.normal * (1 if place.heading(1) else -1)
                    tail, tip = np.rint([middle - step, middle + step]).astype(int).tolist()
                    cv2.arrowedLine(panel, tail, tip, colour, 2, cv2.LINE_AA, tipLength=0.4)
                x, y = points[points.sum(1).argmin()].tolist()
                _write(panel, place.name, (x + 5, y + 17), colour)


def _interpolation(zoom: float) -> int:
    return cv2.INTER_AREA if zoom < 1 else cv2.INTER_LINEAR


def _write(picture: np.ndarray, text: str, at: tuple[int, int], colour: tuple[int, int, int] = (255, 255, 255)) -> None:
    (width, height), below = cv2.getTextSize(text, *_FONT, 1)
    x, y = max(2, min(at[0], picture.shape[1] - width - 2)), max(height + 2, min(at[1], picture.shape[0] - below))
    picture[y - height - 2 : y + below, x - 2 : x + width + 2] //= 4
    cv2.putText(picture, text, (x, y), *_FONT, colour, 1, cv2.LINE_AA)
