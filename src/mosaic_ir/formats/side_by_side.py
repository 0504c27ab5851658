"""Frames that hold both bands, one beside the other, as a drone's split screen records them."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from mosaic_ir.errors import MosaicError
from mosaic_ir.formats.pixels import looks_thermal

SIDES = ("left", "right")
_BLACK = 20  # video leaves a black bar a little above 0

Window = tuple[slice, slice]


class Halves(NamedTuple):
    """Where each band lies: `frame[halves.rgb]` is the visible one."""

    rgb: Window
    thermal: Window


def find_halves(frames: Sequence[np.ndarray], name: object, thermal_side: str | None = None) -> Halves:
    """From a few frames of one recording. The thermal half is the one in grey or in false colour."""
    if frames[0].dtype != np.uint8 or frames[0].ndim != 3 or frames[0].shape[1] < 16:
        raise MosaicError(f"{name} is no colour picture of two bands. Leave out --side-by-side.")
    brightest = np.max([frame[..., :3].max(axis=2) for frame in frames], axis=0)
    seam = _seam(frames, brightest)
    left, right = _inside_bars(brightest, 0, seam), _inside_bars(brightest, seam, brightest.shape[1])
    if thermal_side is None:
        votes = [sum(looks_thermal(np.ascontiguousarray(frame[side])) for frame in frames) for side in (left, right)]
        if votes[0] == votes[1]:
            raise MosaicError(
                f"{'both' if votes[0] else 'neither'} of the halves of {name} look{'' if votes[0] else 's'} thermal. "
                "Give --thermal-side left or right, and --palette if its colours are not recognised."
            )
        thermal_side = SIDES[votes[1] > votes[0]]
    return Halves(right, left) if thermal_side == "left" else Halves(left, right)


def _seam(frames: Sequence[np.ndarray], brightest: np.ndarray) -> int:
    """The middle, unless the bands differ in width: then the picture runs on there, and breaks at another column."""
    width, middle = brightest.shape[1], brightest.shape[1] // 2
    rows = np.flatnonzero(brightest.max(axis=1) > _BLACK)[:: len(brightest) // 128 + 1]
    if not rows.size or (brightest[:, middle - 1 : middle + 1].max(axis=0) <= _BLACK).any():
        return middle
    lines = np.concatenate([frame[rows, :, :3] for frame in frames]).astype(np.int16)
    breaks = np.pad(np.median(np.abs(np.diff(lines, axis=1)).max(axis=2), axis=0), (1, 0))
    best = width // 5 + int(breaks[width // 5 : -width // 5].argmax())
    return best if breaks[best] > 3 * breaks[middle] + 8 else middle


def _inside_bars(brightest: np.ndarray, start: int, stop: int) -> Window:
    """Bars come in pairs. Black along one edge alone may be the night sky, and is kept."""

    def bar(lit: np.ndarray) -> int:
        return int(min(lit.argmax(), lit[::-1].argmax()))

    lit = brightest[:, start:stop] > _BLACK
    # A codec smears the other band a few pixels across the seam.
    rows, columns = bar(lit.mean(axis=1) > 0.02), bar(lit.max(axis=0))
    return slice(rows, len(lit) - rows), slice(start + columns, stop - columns)
