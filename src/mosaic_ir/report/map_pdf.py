"""A page of the PDF for each map."""

from __future__ import annotations

from collections.abc import Sequence
from io import BytesIO
from itertools import pairwise
from pathlib import Path

from PIL import Image
from reportlab.lib.colors import HexColor, black, white
from reportlab.lib.utils import ImageReader, simpleSplit
from reportlab.platypus import Flowable, PageBreak

from mosaic_ir.report.map_figure import PIN_RADIUS, ColourScale, MapFigure, Point, Removed

_PIN_COLOURS = {"hot": HexColor("#c62828"), "cold": HexColor("#1565c0")}
_OTHER, _PATH, _GROUND, _FAINT = (HexColor(code) for code in ("#2e7d32", "#00b8d4", "#eceff1", "#555555"))
_TEXT, _LINE = 8.5, 11.5
_REMOVED_HEIGHT = 125
_PICTURE_SIDE = 1800


def map_flowables(
    out: Path, figures: Sequence[MapFigure], width: float, height: float, font: str = "Helvetica"
) -> list[Flowable]:
    """`width` and `height` are the room on a page. Each map is followed by a page break."""
    return [part for figure in figures for part in (_MapPage(out, figure, width, height, font), PageBreak())]


class _MapPage(Flowable):
    """Drawn from the top down, so every y is at or below 0."""

    def __init__(self, out: Path, figure: MapFigure, width: float, height: float, font: str) -> None:
        super().__init__()
        self.out, self.figure, self.font, self.width = out, figure, font, width
        self.caption = simpleSplit(figure.caption, font, _TEXT, width)
        rest = 62 + _LINE * len(self.caption) + _REMOVED_HEIGHT * bool(figure.removed)
        self.zoom = min(width / figure.size_wh[0], (height - rest - 14) / figure.size_wh[1])
        self.height = rest + self.zoom * figure.size_wh[1]

    def draw(self) -> None:
        figure, canvas = self.figure, self.canv
        canvas.translate(0, self.height)
        self._text(0, -14, figure.title, 14)
        width, height = (side * self.zoom for side in figure.size_wh)
        canvas.translate(0, -24)
        canvas.setFillColor(_GROUND)
        canvas.rect(0, -height, self.width, height, stroke=0, fill=1)
        canvas.saveState()
        canvas.translate((self.width - width) / 2, 0)
        for file in list(figure.layers.values())[:1]:
            self._picture(file, 0, width, height)
        self._draw_path()
        self._draw_pins()
        canvas.restoreState()
        self._draw_north()
        canvas.translate(0, -height - 8)
        self._draw_scale_bar()
        if figure.scale:
            self._colour_bar(figure.scale, self.width - 240, 240)
        for index, line in enumerate(self.caption):
            self._text(0, -32 - _LINE * index, line)
        if figure.removed:
            canvas.translate(0, -32 - _LINE * len(self.caption))
            self._draw_removed(figure.removed)

    def _draw_path(self) -> None:
        canvas = self.canv
        canvas.setStrokeColor(_PATH)
        canvas.setLineWidth(0.6)
        self._line([self._at(xy) for xy in self.figure.path])
        canvas.setFillColor(white)
        for xy in self.figure.unmatched:
            canvas.circle(*self._at(xy), 1.5, fill=1)

    def _draw_pins(self) -> None:
        canvas, figure = self.canv, self.figure
        radius = PIN_RADIUS * max(figure.size_wh) * self.zoom
        canvas.setStrokeColor(white)
        canvas.setLineWidth(0.7)
        pins = list(zip(figure.pins, figure.badges(), strict=True))
        for pin, badge in pins:
            canvas.setFillColor(_PIN_COLOURS.get(pin.kind, _OTHER))
            if badge:
                canvas.line(*self._at(pin.xy), *self._at(badge))
            canvas.circle(*self._at(pin.xy), 1.4, fill=1)
        for pin, badge in pins:
            if badge:
                x, y = self._at(badge)
                size = radius * (1.15 if pin.number < 100 else 0.9)
                canvas.setFillColor(_PIN_COLOURS.get(pin.kind, _OTHER))
                canvas.circle(x, y, radius, fill=1)
                canvas.setFillColor(white)
                canvas.setFont(self.font, size)
                canvas.drawCentredString(x, y - 0.35 * size, str(pin.number))

    def _draw_north(self) -> None:
        canvas = self.canv
        canvas.saveState()
        canvas.translate(self.width - 20, -20)
        canvas.rotate(-self.figure.north)
        canvas.setFillColor(white)
        canvas.circle(0, 0, 14, stroke=0, fill=1)
        canvas.setStrokeColor(black)
        self._line([(-4, 5), (0, 11), (4, 5), (0, 11), (0, 0)])
        self._text(0, -10, "N", anchor=0.5)
        canvas.restoreState()

    def _draw_scale_bar(self) -> None:
        pixels, words = self.figure.scale_bar
        self.canv.setStrokeColor(black)
        self._line([(0, -2), (0, -7), (pixels * self.zoom, -7), (pixels * self.zoom, -2)])
        self._text(pixels * self.zoom + 5, -8, words)

    def _draw_removed(self, removed: Removed) -> None:
        canvas, left = self.canv, self.width - 110
        self._text(0, -10, "Taken off by levelling", 10.5)
        canvas.translate(0, -18)
        canvas.setFillColor(_GROUND)
        canvas.rect(0, -80, left - 16, 80, stroke=0, fill=1)
        canvas.setStrokeColor(black)
        canvas.setLineWidth(0.7)
        self._line([(x + 4, -y - 4) for x, y in removed.curve(left - 24, 72)])
        self._text(0, -93, removed.caption)
        self._picture(removed.shading, left, 110, 80)
        self._text(left, 6, "The sensor's shading")
        canvas.translate(0, -82)
        self._colour_bar(removed.shading_scale, left, 110)

    def _colour_bar(self, scale: ColourScale, left: float, width: float) -> None:
        colours = Image.frombytes(
            "RGB", (len(scale.colours), 1), bytes.fromhex("".join(scale.colours).replace("#", ""))
        )
        self.canv.drawImage(ImageReader(colours.resize((256, 1), Image.Resampling.BILINEAR)), left, -7, width, 7)
        for index, tick in enumerate(scale.ticks):
            share = index / (len(scale.ticks) - 1)
            self._text(left + share * width, -17, tick, anchor=share if share in (0, 1) else 0.5)

    def _picture(self, file: str, left: float, width: float, height: float) -> None:
        with Image.open(self.out / file) as image:
            picture = image.convert("RGBA")
        picture.thumbnail((_PICTURE_SIDE, _PICTURE_SIDE))
        flat = Image.new("RGB", picture.size, _GROUND.bitmap_rgb())
        flat.paste(picture, mask=picture)
        flat.save(packed := BytesIO(), "JPEG", quality=85)
        self.canv.drawImage(ImageReader(packed), left, -height, width, height)

    def _at(self, xy: Point) -> Point:
        return xy[0] * self.zoom, -xy[1] * self.zoom

    def _line(self, points: Sequence[Point]) -> None:
        self.canv.lines([(*start, *end) for start, end in pairwise(points)])

    def _text(self, x: float, y: float, text: str, size: float = _TEXT, anchor: float = 0) -> None:
        self.canv.setFont(self.font, size)
        self.canv.setFillColor(black if size > _TEXT else _FAINT)
        self.canv.drawString(x - anchor * self.canv.stringWidth(text, self.font, size), y, text)
