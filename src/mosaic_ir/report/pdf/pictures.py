"""A finding's two pictures, side by side, with the marks and the colour bar drawn as lines and letters."""

from __future__ import annotations

from collections.abc import Sequence
from io import BytesIO
from pathlib import Path

import cv2
import numpy as np
from PIL import Image
from reportlab.lib.colors import Color, HexColor, black
from reportlab.lib.utils import ImageReader
from reportlab.platypus import Flowable

from mosaic_ir.formats.images import encode_image, read_image
from mosaic_ir.report.colours import colour_of, palette_colours
from mosaic_ir.report.drawing import Mark, shrink
from mosaic_ir.report.frames import THERMAL, ReportFrame
from mosaic_ir.report.labels import Box, LabelPlacer, leader
from mosaic_ir.report.pdf.text import BOLD, draw_line, width_of
from mosaic_ir.report.readings import worded
from mosaic_ir.report.values import read_values
from mosaic_ir.thermal import Levels, to_display

FAINT = HexColor("#5c6778")
_SIDE, _QUALITY = 720, 78  # about 200 dots an inch
_GAP, _TALLEST, _BELOW = 12, 250, 24
_LINE, _ARM = 11.0, 5.0


class Pictures(Flowable):
    """The files are read as it is drawn, so that a long report holds one finding's pixels at a time."""

    def __init__(
        self, out: Path, frame: ReportFrame, mark: Mark, levels: Levels | None, palette: str, width: float
    ) -> None:
        super().__init__()
        self.out, self.frame, self.mark, self.levels, self.palette = out, frame, mark, levels or frame.levels, palette
        self.half = (width - _GAP) / 2
        self.zoom = min(self.half / frame.size_hw[1], _TALLEST / frame.size_hw[0])
        self.size_wh = self.zoom * frame.size_hw[1], self.zoom * frame.size_hw[0]
        self.width, self.height = width, self.size_wh[1] + _BELOW

    def draw(self) -> None:
        frame, canvas, thermal = self.frame, self.canv, self._thermal()
        whole = (0, 0, *frame.size_hw[::-1])
        canvas.translate(0, self.height)  # drawn from the top down
        self._picture(thermal, whole, self.mark.text)
        self._colour_bar()
        canvas.translate(self.half + _GAP, 0)
        aligned = next((address for caption, address in frame.layers.items() if caption != THERMAL), None)
        if frame.photo:
            caption = "Photo, as recorded"
            self._image(read_image(self.out / frame.photo))
        elif aligned:
            caption = "Photo"
            self._picture(read_image(self.out / aligned), whole, str(self.mark.number))
        else:
            left, top, right, bottom = window = self._detail()
            caption = f"Enlarged {frame.size_hw[1] / (right - left):.1f} times. The frame has no photo."
            down, across = np.divide(thermal.shape[:2], frame.size_hw)
            part = thermal[
                int(top * down) : max(int(bottom * down), int(top * down) + 1),
                int(left * across) : int(right * across) + (across < 1),
            ]
            self._picture(part, window, str(self.mark.number))
        draw_line(canvas, 0, -self.size_wh[1] - 11, caption, 7.5, FAINT)

    def _thermal(self) -> np.ndarray:
        if self.frame.values is None:
            return read_image(self.out / self.frame.layers[THERMAL])
        return palette_colours(self.palette)[to_display(read_values(self.out / self.frame.values).values, self.levels)]

    def _detail(self) -> tuple[int, int, int, int]:
        size, box = np.array(self.frame.size_hw[::-1]), np.reshape(self.mark.box, (2, 2))
        seen = np.ceil(size * np.clip(2 * ((box[1] - box[0]) / size).max(), 0.25, 1))
        corner = np.clip(np.rint(box.mean(axis=0) - seen / 2), 0, size - seen)
        left, top, right, bottom = map(int, (*corner, *corner + seen))
        return left, top, right, bottom

    def _image(self, picture: np.ndarray) -> None:
        if (zoom := _SIDE // 2 // max(picture.shape[:2])) > 0:  # JPEG would smear the colours of a few large pixels
            picture = cv2.resize(picture, None, fx=zoom + 1, fy=zoom + 1, interpolation=cv2.INTER_CUBIC)
        packed = BytesIO(encode_image(shrink(picture, _SIDE), ".jpg", quality=_QUALITY))
        self.canv.drawImage(
            ImageReader(packed), 0, -self.size_wh[1], *self.size_wh, preserveAspectRatio=True, anchor="nw"
        )

    def _picture(self, picture: np.ndarray, window: Sequence[int], text: str) -> None:
        canvas, mark, zoom = self.canv, self.mark, self.size_wh[0] / (window[2] - window[0])
        self._image(picture)
        left, top, right, bottom = box = tuple((np.array(mark.box) - np.tile(window[:2], 2)) * zoom)
        lines = [
            (left, top, right, top),
            (right, top, right, bottom),
            (right, bottom, left, bottom),
            (left, bottom, left, top),
        ]
        spots: list[Box] = []
        if mark.reading:
            x, y = (np.array(mark.reading.xy) - window[:2]) * zoom
            spots.append((x - _ARM, y - _ARM, x + _ARM, y + _ARM))
            lines += [(x + u * 2, y + v * 2, x + u * _ARM, y + v * _ARM) for u, v in ((1, 0), (-1, 0), (0, 1), (0, -1))]
        label = LabelPlacer(self.size_wh, [box], spots, _LINE).place(box, 7.5 * width_of(text, BOLD) + 6, _LINE)
        lines += [leader(box, label)] if label else []
        colour = Color(*np.divide(colour_of(mark.label), 255))
        for ink, weight in ((black, 1.5), (colour, 0.7)):
            canvas.setStrokeColor(ink)
            canvas.setLineWidth(weight)
            canvas.lines([(x, -y, u, -v) for x, y, u, v in lines])
        if label:
            canvas.setFillColor(colour)
            canvas.roundRect(label[0], -label[3], label[2] - label[0], _LINE, 1.5, stroke=0, fill=1)
            draw_line(canvas, label[0] + 3, -label[3] + 2.8, text, 7.5, font=BOLD)

    def _colour_bar(self) -> None:
        width, y = max(self.size_wh[0], 150), -self.size_wh[1] - 10
        measured = self.levels and self.frame.unit
        ramp = palette_colours(self.palette if measured else "inferno")
        self.canv.drawImage(ImageReader(Image.fromarray(np.ascontiguousarray(ramp[None]))), 0, y, width, 6)
        ticks = ["colder", "not measured", "warmer"]
        if self.levels and self.frame.unit:
            ticks = [worded(level, self.frame.unit) for level in np.linspace(*self.levels, 3)]
        for share, tick in zip((0, 0.5, 1), ticks, strict=True):
            draw_line(self.canv, share * width, y - 9, tick, 7.5, FAINT, anchor=share)
