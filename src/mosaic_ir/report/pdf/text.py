"""Text in any script. ReportLab knows one font at a time and one direction, and joins no letters."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import groupby

import uharfbuzz
from reportlab.lib.colors import Color, HexColor
from reportlab.pdfbase import pdfmetrics
from reportlab.pdfbase.ttfonts import TTFont
from reportlab.pdfgen.canvas import FILL_NON_ZERO, Canvas
from reportlab.platypus import Flowable

from mosaic_ir.report.drawing import FONTS

INK = HexColor("#171c26")
REGULAR, BOLD, _WIDE = "NotoSans-Regular.ttf", "NotoSans-Bold.ttf", "wqy-microhei.ttc"
_LEADING = 1.35

Point = tuple[float, float]


class Text(Flowable):
    """Plain text, wrapped. No markup is read, so what users write stays text."""

    def __init__(
        self,
        text: object,
        size: float = 9,
        colour: Color = INK,
        *,
        bold: bool = False,
        anchor: float = 0,
        prose: bool = False,
    ) -> None:
        """`anchor` is 0 to align left and 1 to align right.

        A user's `prose` runs the way that its first letter does. All else runs from the left, whatever name leads it.
        """
        super().__init__()
        self.size, self.colour, self.font, self.anchor = size, colour, BOLD if bold else REGULAR, anchor
        self.lines = [_printable(line) for line in str(text).splitlines()]
        self.rtl = [prose and is_rtl(line) for line in self.lines]

    def wrap(self, width: float, _height: float) -> tuple[float, float]:
        wrapped = [list(_wrapped(line, self.font, width / self.size)) for line in self.lines]
        self.rtl = [rtl for rtl, lines in zip(self.rtl, wrapped, strict=True) for _ in lines]
        self.lines = [line for lines in wrapped for line in lines]
        self.width, self.height = width, _LEADING * self.size * len(self.lines)
        return self.width, self.height

    def split(self, width: float, height: float) -> list[Flowable]:
        self.wrap(width, height)
        fitting = int(height / (_LEADING * self.size))
        parts: list[Flowable] = []
        for rows in (slice(fitting), slice(fitting, None)):
            if fitting > 0 and self.lines[rows]:
                part = Text("", self.size, self.colour, bold=self.font == BOLD, anchor=self.anchor)
                part.lines, part.rtl = self.lines[rows], self.rtl[rows]
                parts.append(part)
        return parts

    def draw(self) -> None:
        for index, line in enumerate(self.lines):
            y = self.height - self.size * (1 + _LEADING * index)
            draw_line(
                self.canv,
                self.anchor * self.width,
                y,
                line,
                self.size,
                self.colour,
                self.font,
                self.anchor,
                self.rtl[index],
            )


def draw_line(
    canvas: Canvas,
    x: float,
    y: float,
    text: str,
    size: float,
    colour: Color = INK,
    font: str = REGULAR,
    anchor: float = 0,
    rtl: bool = False,
) -> None:
    x -= anchor * size * width_of(text, font)
    canvas.setFillColor(colour)
    for run in _runs(_printable(text), font, rtl):
        canvas.setFont(registered(run.font), size)
        if run.is_plain:
            canvas.drawString(x, y, run.text)
        else:
            _draw_shaped(canvas, x, y, run, size)
        x += size * run.width


def is_rtl(text: str) -> bool:
    return next((kind != "L" for kind in map(unicodedata.bidirectional, text) if kind in ("L", "R", "AL")), False)


def width_of(text: str, font: str = REGULAR) -> float:
    """In font sizes."""
    return sum(run.width for run in _runs(_printable(text), font))


def shortened(text: str, width: float, font: str = REGULAR) -> str:
    """One line of at most `width` font sizes."""
    lines = list(_wrapped(_printable(text), font, width - 1))
    return lines[0] + "…" * (len(lines) > 1)


@cache
def registered(font: str) -> str:
    pdfmetrics.registerFont(TTFont(font, FONTS / font))
    return font


@dataclass(frozen=True)
class _Run:
    text: str
    font: str
    level: int  # of the bidirectional algorithm: odd runs from right to left

    @property
    def is_plain(self) -> bool:
        return self.font in (REGULAR, BOLD, _WIDE) and self.level % 2 == 0 and not any(map(_is_mark, self.text))

    @property
    def width(self) -> float:
        if self.is_plain:
            return float(pdfmetrics.stringWidth(self.text, registered(self.font), 1))
        return float(sum(place.x_advance for place in self.shaped().glyph_positions) / _shaper(self.font).face.upem)

    def shaped(self) -> uharfbuzz.Buffer:
        glyphs = uharfbuzz.Buffer()
        glyphs.add_str(self.text)
        glyphs.guess_segment_properties()
        glyphs.direction = "rtl" if self.level % 2 else "ltr"
        uharfbuzz.shape(_shaper(self.font), glyphs)
        return glyphs


def _draw_shaped(canvas: Canvas, x: float, y: float, run: _Run, size: float) -> None:
    """As outlines, over unseen letters that a search or a copy finds."""
    shaper, glyphs = _shaper(run.font), run.shaped()
    canvas.saveState()
    unseen = canvas.beginText(x, y)
    unseen.setTextRenderMode(3)
    unseen.setHorizScale(100 * run.width / (pdfmetrics.stringWidth(run.text, run.font, 1) or 1))
    unseen.textOut(run.text[:: -1 if run.level % 2 else 1])
    canvas.drawText(unseen)
    canvas.translate(x, y)
    canvas.scale(size / shaper.face.upem, size / shaper.face.upem)
    for glyph, place in zip(glyphs.glyph_infos, glyphs.glyph_positions, strict=True):
        shaper.draw_glyph_with_pen(glyph.codepoint, pen := _Pen(canvas))
        canvas.translate(place.x_offset, place.y_offset)
        if pen.at:
            canvas.drawPath(pen.path, stroke=0, fill=1, fillMode=FILL_NON_ZERO)
        canvas.translate(place.x_advance - place.x_offset, -place.y_offset)
    canvas.restoreState()


class _Pen:
    """With the names that HarfBuzz calls."""

    def __init__(self, canvas: Canvas) -> None:
        self.path = canvas.beginPath()
        self.at: Point | None = None

    def moveTo(self, to: Point) -> None:
        self.path.moveTo(*to)
        self.at = to

    def lineTo(self, to: Point) -> None:
        self.path.lineTo(*to)
        self.at = to

    def qCurveTo(self, via: Point, to: Point) -> None:
        first, second = (((x + 2 * via[0]) / 3, (y + 2 * via[1]) / 3) for x, y in (self.at or via, to))
        self.curveTo(first, second, to)

    def curveTo(self, first: Point, second: Point, to: Point) -> None:
        self.path.curveTo(*first, *second, *to)
        self.at = to

    def closePath(self) -> None:
        self.path.close()


def _printable(text: str) -> str:
    """A letter that no font has is written as its code, so that two names never look alike."""
    letters = (" " if letter.isspace() else letter for letter in unicodedata.normalize("NFC", text))
    return "".join(
        letter
        if (letter.isascii() and letter.isprintable()) or _font_for(letter, REGULAR)
        else f"[U+{ord(letter):04X}]"
        for letter in letters
    )


def _wrapped(text: str, font: str, width: float) -> Iterator[str]:
    line = ""
    for word in re.findall(r"[^ /]*[ /]+|[^ /]+", text):
        for piece in [word] if width_of(word.rstrip(), font) <= width else word:
            if line and not _is_mark(piece[0]) and width_of((line + piece).rstrip(), font) > width + 1e-6:
                yield line.rstrip()
                line = ""
            line += piece
    yield line.rstrip()


def _runs(text: str, font: str, rtl: bool = False) -> list[_Run]:
    """In one font and direction each, from left to right."""
    if text.isascii():
        return [_Run(text, font, 0)]
    fonts: list[str] = []
    for letter in text:
        joins = fonts and _is_mark(letter) and ord(letter) in _letters(fonts[-1])
        fonts.append(fonts[-1] if joins else _font_for(letter, font) or font)
    letters = zip(text, fonts, _levels(text, rtl), strict=True)
    runs = [_Run("".join(each[0] for each in same), *key) for key, same in groupby(letters, lambda each: each[1:])]
    for level in (2, 1):
        groups = groupby(runs, lambda run, level=level: run.level >= level)  # type: ignore[misc]
        runs = [run for reverse, group in groups for run in list(group)[:: -1 if reverse else 1]]
    return runs


def _levels(text: str, rtl: bool) -> list[int]:
    """Unicode's bidirectional algorithm, for plain text with no explicit controls."""
    classes = {"L": "L", "R": "R", "AL": "R", "EN": "N", "AN": "N", "CS": "S", "NSM": "M", "BN": "M"}
    kinds = "".join(classes.get(unicodedata.bidirectional(letter), " ") for letter in text)
    kinds = re.sub(r"(.)M+", lambda found: found[1] * len(found[0]), kinds)
    kinds = re.sub(r"[SM]", " ", re.sub(r"(?<=N)S(?=N)", "N", kinds))
    base = "R" if rtl else "L"
    kinds = re.sub(r"L[^LR]*", lambda found: found[0].replace("N", "L"), f"{base}{kinds}{base}")
    kinds = re.sub(r"(?<=[RN]) +(?=[RN])", lambda found: "R" * len(found[0]), kinds)
    kinds = re.sub(r"(?<=L) +(?=L)", lambda found: "L" * len(found[0]), kinds).replace(" ", base)
    return [{"L": 2 * (base == "R"), "R": 1, "N": 2}[kind] for kind in kinds[1:-1]]


def _is_mark(letter: str) -> bool:
    return unicodedata.category(letter) in ("Mn", "Mc", "Me", "Cf")


@lru_cache(4096)
def _font_for(letter: str, first: str) -> str | None:
    if unicodedata.category(letter) in ("Cc", "Cs"):
        return None
    others = sorted((path.name for path in FONTS.glob("*.tt?")), key=lambda name: "Symbols" in name)
    # Most fonts hold a few letters of their neighbours' scripts, so the letter's own is asked first.
    script = unicodedata.name(letter, " ").partition(" ")[0].title() or "-"
    own = [name for name in others if script in name] or [_WIDE]
    return next((font for font in (first, *own, *others) if ord(letter) in _letters(font)), None)


@cache
def _letters(font: str) -> uharfbuzz.Set:
    return _shaper(font).face.unicodes


@cache
def _shaper(font: str) -> uharfbuzz.Font:
    return uharfbuzz.Font(uharfbuzz.Face((FONTS / font).read_bytes()))
