"""Paints one shape into both bands at once, so that bands and labels agree exactly."""

from __future__ import annotations

from dataclasses import dataclass, replace

import cv2
import numpy as np
from numpy.typing import ArrayLike

from mosaic_ir.geometry import SizeHW

Colour = tuple[float, float, float]  # linear RGB
HORIZON = 0.55  # rows are given as shares of the height
EYE_METRES = 2.2
SAMPLES = 4  # per pixel and axis


@dataclass(frozen=True)
class Paint:
    colour: Colour
    celsius: float
    glow: float = 0.0  # light of its own, which shows at night only
    grain: float = 0.1  # unevenness, as a share of the colour and in degrees
    rounding: float = 0.0  # metres over which the edge turns away, and so looks darker and cooler


class Canvas:
    def __init__(self, size_hw: SizeHW, rng: np.random.Generator, night: bool) -> None:
        self.height, self.width = size_hw
        self.span = self.width / self.height  # columns are given in heights too, so a wider picture shows more
        self.rng, self.night = rng, night
        self.x = (np.arange(self.width, dtype=np.float32)[None] + 0.5) / self.height
        self.y = (np.arange(self.height, dtype=np.float32)[:, None] + 0.5) / self.height
        self.radiance = np.zeros((*size_hw, 3), np.float32)
        self.light = np.ones((*size_hw, 3), np.float32)
        self.celsius = np.zeros(size_hw, np.float32)
        self.owner = np.zeros(size_hw, np.int32)  # which labelled figure each pixel shows, from 1
        self.grain = self.noise(30, 70, 170)

    def noise(self, *cells_per_height: float, stretch: float = 1) -> np.ndarray:
        """Smooth noise of about unit strength, with detail at each of the given scales."""
        total = np.zeros((self.height, self.width), np.float32)
        for cells in cells_per_height:
            coarse = self.rng.standard_normal((int(cells) + 2, int(cells * self.span / stretch) + 2), np.float32)
            total += cv2.resize(coarse, (self.width, self.height), interpolation=cv2.INTER_CUBIC)
        return total / np.float32(np.sqrt(len(cells_per_height)))

    def blob(self, x: float, y: float, width: float, height: float) -> np.ndarray:
        return np.exp(-np.minimum(((self.x - x) / width) ** 2, 30)) * np.exp(
            -np.minimum(((self.y - y) / height) ** 2, 30)
        )

    def pen(self, x: float, ground: float, facing: int = 1, owner: int = 0) -> Pen:
        """A pen for something that stands on the row `ground`, in the size that perspective gives it there."""
        scale = (ground - HORIZON) / EYE_METRES * self.height
        return Pen(self, x * self.height, ground * self.height, scale, facing, owner)

    def fill(self, outline_xy: np.ndarray, paint: Paint, pixels_per_metre: float, owner: int) -> None:
        left, top = np.maximum(np.floor(outline_xy.min(axis=0)).astype(int) - 1, 0)
        right, bottom = np.minimum(np.ceil(outline_xy.max(axis=0)).astype(int) + 1, (self.width, self.height))
        if right <= left or bottom <= top:
            return
        fine = np.zeros(((bottom - top) * SAMPLES, (right - left) * SAMPLES), np.uint8)
        cv2.fillPoly(fine, [((outline_xy - (left, top)) * SAMPLES).astype(np.int32)], (255,))
        cover = cv2.resize(fine, (right - left, bottom - top), interpolation=cv2.INTER_AREA) / np.float32(255)
        area = np.s_[top:bottom, left:right]
        shade, celsius = 1 + paint.grain * self.grain[area], paint.celsius + 2.5 * paint.grain * self.grain[area]
        if paint.rounding:
            sigma = max(paint.rounding * pixels_per_metre, 0.3)
            depth = cv2.GaussianBlur(cover, (0, 0), sigma, borderType=cv2.BORDER_CONSTANT)
            from_above = sigma * cv2.Sobel(depth, -1, 0, 1, ksize=1)
            shade *= (1.3 * depth - 0.15 + from_above).clip(0.1)
            celsius -= (1 - depth) * 0.45 * (paint.celsius - 12)
        radiance = (self.light[area] + paint.glow * self.night) * np.array(paint.colour, np.float32) * shade[..., None]
        self.radiance[area] += cover[..., None] * (radiance - self.radiance[area])
        self.celsius[area] += cover * (celsius - self.celsius[area])
        self.owner[area][cover > 0.4] = owner


@dataclass(frozen=True)
class Pen:
    """Draws in metres from a point on the ground: x the way the thing faces, y up."""

    canvas: Canvas
    x: float
    y: float
    scale: float  # pixels per metre
    facing: float  # 1 or -1; nearer to 0 for something that is turned away
    owner: int

    def moved(self, x: float, y: float = 0, zoom: float = 1) -> Pen:
        return replace(
            self, x=self.x + self.facing * x * self.scale, y=self.y - y * self.scale, scale=self.scale * zoom
        )

    def narrowed(self, share: float) -> Pen:
        return replace(self, facing=self.facing * share)

    def shape(self, paint: Paint, points: ArrayLike, smooth: int = 0) -> None:
        """A polygon whose corners are cut `smooth` times."""
        outline = np.asarray(points, np.float64)
        for _ in range(smooth):
            step = np.roll(outline, -1, axis=0) - outline
            outline = np.stack([outline + step / 4, outline + step * 3 / 4], axis=1).reshape(-1, 2)
        pixels = outline * (self.facing * self.scale, -self.scale) + (self.x, self.y)
        self.canvas.fill(pixels, paint, self.scale, self.owner)

    def box(self, paint: Paint, x: float, y: float, width: float, height: float) -> None:
        self.shape(paint, [(x, y), (x + width, y), (x + width, y + height), (x, y + height)])

    def oval(self, paint: Paint, x: float, y: float, radius: float, tall: float = 1) -> None:
        self.shape(paint, _CIRCLE * (radius, radius * tall) + (x, y))

    def ring(self, paint: Paint, x: float, y: float, inner: float, outer: float) -> None:
        self.shape(paint, np.concatenate([_CIRCLE * outer, _CIRCLE[::-1] * inner]) + np.array([x, y]))

    def line(self, paint: Paint, joints: ArrayLike, radii: ArrayLike) -> None:
        """A tube through the joints, with one radius or one for each."""
        path = np.asarray(joints, np.float64)
        along = np.gradient(path, axis=0)
        across = along[:, ::-1] * (1, -1) / np.linalg.norm(along, axis=1, keepdims=True) * np.reshape(radii, (-1, 1))
        self.shape(paint, np.concatenate([path + across, (path - across)[::-1]]))


_CIRCLE = np.stack([np.cos(np.linspace(0, 2 * np.pi, 29)), np.sin(np.linspace(0, 2 * np.pi, 29))], axis=1)
