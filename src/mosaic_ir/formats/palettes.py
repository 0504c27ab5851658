"""False colour, turned back into intensity. Colours that fit no known palette are never guessed at."""

from __future__ import annotations

from functools import cache, cached_property, lru_cache
from pathlib import Path

import cv2
import numpy as np

from mosaic_ir.errors import MosaicError
from mosaic_ir.formats.images import read_image

# Evenly spaced colours, from cold to hot.
_CAMERA_PALETTES = {
    "ironbow": "000000 0e0163 40008f 6c00a5 9102a7 b11099 cb2381 df3961 ef5340 fc6e21 ff8a0a ffa500 ffbf00 ffd718 "
    "ffec47 fbfa94 ffffff",
    "iron-red": "000023 18024a 42016b 6c0381 980790 bd1372 d82842 ee4011 f85803 fb7200 fb8e00 fda800 fec100 ffdb04 "
    "fff30f ffff5c ffffcc",
    "rainbow": "010349 001967 013c99 0055c5 0170df 078bb6 3ca943 8ac50a cfd602 ecd208 fdb412 ff851f fc2a39 f81a4e "
    "fa626f ffa896 ffe7cd",
    "rainbow-hc": "000000 4f004f a0009f e001e5 8f00c9 4000ae 000f9e 005eb9 00add3 00d7d0 00a380 006f32 1c6200 669300 "
    "aec300 ddd400 b98a00 974000 7e0203 9d1212 bc2222 da3637 e57777 f1b8b8 fcf8f7",
}
# The circle of hues is in use in both directions, so a picture cannot tell which end is hot.
_HUES = ("blue-to-red", "red-to-blue")
_PLOTTING = ("inferno", "magma", "plasma", "viridis", "cividis", "jet", "turbo", "hot", "parula", "ocean")
NAMES = ("grey", *_CAMERA_PALETTES, *_PLOTTING, *_HUES)

# Luma, and chroma at half weight: JPEG and video keep chroma at half the resolution.
_TO_YCC = np.array([[0.299, 0.587, 0.114], [-0.084, -0.166, 0.25], [0.25, -0.209, -0.041]], np.float32).T
_MAX_MISFIT = 8.0


class Palette:
    def __init__(self, name: str, colours: np.ndarray) -> None:
        self.name = name
        steps = np.linspace(0, len(colours) - 1, 256)
        self.colours = np.stack([np.interp(steps, np.arange(len(colours)), channel) for channel in colours.T], axis=1)
        self._ycc = self.colours.astype(np.float32) @ _TO_YCC

    def intensity(self, rgb: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Two (H, W) uint8 maps: each pixel's place along the palette, and how far its colour is from that place's."""
        codes = cv2.cvtColor(rgb, cv2.COLOR_RGB2RGBA).view("<u4")[..., 0] & 0xFFFFFF
        new = np.unique(codes[self._known.take(codes) == 0])
        for part in np.array_split(new, len(new) // 4096 + 1):
            places, distances = self._nearest(part.view(np.uint8).reshape(-1, 4)[:, :3])
            self._known[part] = places + 256 * distances.clip(1, 255).astype(int)
        answers = self._known.take(codes)
        return answers.astype(np.uint8), (answers >> 8).astype(np.uint8)

    def misfit(self, colours: np.ndarray) -> float:
        """How near three colours in four lie. The fourth is left for lettering and for what JPEG does to edges."""
        distances = self._nearest(colours)[1]
        return float(np.sort(distances)[len(distances) * 3 // 4] + distances.mean() / 10)  # the mean breaks ties

    def shades_in(self, rgb: np.ndarray) -> int:
        return len(np.unique(self._nearest(_sample(rgb))[0]))

    @cached_property
    def _known(self) -> np.ndarray:
        """The distance and place, a byte each, of every 24-bit colour met so far; 0 for the others."""
        return np.zeros(1 << 24, np.uint16)

    def _nearest(self, colours: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        ycc = colours @ _TO_YCC
        places = (ycc @ (-2 * self._ycc.T) + np.square(self._ycc).sum(axis=1)).argmin(axis=1)
        return places, np.linalg.norm(ycc - self._ycc[places], axis=1)


class _Grey(Palette):
    def intensity(self, rgb: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        red, green, blue = cv2.split(rgb)
        return cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY), cv2.max(cv2.absdiff(red, green), cv2.absdiff(blue, green)) // 4


GREY = _Grey("grey", np.array([[0, 0, 0], [255, 255, 255]]))


def colourfulness(rgb: np.ndarray) -> float:
    """How far all but a twentieth of the pixels lie from grey. A faint, even cast, as video has, does not count."""
    chroma = _sample(rgb) @ _TO_YCC[:, 1:]
    return float(np.quantile(np.linalg.norm(chroma - np.median(chroma, axis=0).clip(-2, 2), axis=1), 0.95))


def recognise(rgb: np.ndarray) -> Palette | None:
    if colourfulness(rgb) <= 4:
        return GREY
    colours = _sample(rgb)
    shortlist = sorted(_known_palettes(), key=lambda palette: palette.misfit(colours[::13]))[:3]
    best = min(shortlist, key=lambda palette: palette.misfit(colours))
    # A dim photo, or a stretch of an unknown palette, may lie near a known one. It does not also run along it.
    extent = float(np.linalg.norm((colours @ _TO_YCC).std(axis=0)))
    fits = best.misfit(colours) <= min(_MAX_MISFIT, GREY.misfit(colours) / 3, max(1, 0.22 * extent))
    return best if fits and best.name not in _HUES else None


@lru_cache(8)
def named_palette(name: str) -> Palette:
    """By its name, or from a picture of its colour bar, whose cold end is at the left or at the bottom."""
    for palette in (GREY, *_known_palettes()):
        if palette.name == name.lower():
            return palette
    if not Path(name).is_file():
        raise MosaicError(f"no palette {name}. Give a picture of the colour bar, or one of: {', '.join(NAMES)}.")
    bar = read_image(name)
    if bar.ndim != 3 or bar.dtype != np.uint8 or max(bar.shape[:2]) < 2:
        raise MosaicError(f"{name} is no colour bar. Give an 8-bit colour picture, cropped to the bar alone.")
    lying = bar if bar.shape[1] >= bar.shape[0] else np.rot90(bar, -1)
    return Palette(Path(name).name, np.median(lying[..., :3], axis=0))


@cache
def _known_palettes() -> list[Palette]:
    def parsed(text: str) -> np.ndarray:
        return np.frombuffer(bytes.fromhex(text), np.uint8).reshape(-1, 3)

    def opencv(name: str) -> np.ndarray:
        ramp = np.arange(256, dtype=np.uint8)[None]
        return cv2.applyColorMap(ramp, getattr(cv2, f"COLORMAP_{name.upper()}"))[0, :, ::-1]

    return [
        *(Palette(name, parsed(text)) for name, text in _CAMERA_PALETTES.items()),
        # Cameras define their palettes in video range, 16 to 235, and some exports leave them there.
        *(Palette(name, 16 + parsed(text) * 0.865) for name, text in _CAMERA_PALETTES.items()),
        *(Palette(name, opencv(name)) for name in _PLOTTING),
        Palette("blue-to-red", parsed("0000ff 00ffff 00ff00 ffff00 ff0000")),
        Palette("red-to-blue", opencv("rainbow")),
    ]


def _sample(rgb: np.ndarray) -> np.ndarray:
    rows, columns = (np.linspace(0, side - 1, 24).astype(int) for side in rgb.shape[:2])
    return rgb[rows[:, None], columns].reshape(-1, 3)
