"""From a pair to its fused picture: luminance is fused, and the visible band's colour is kept."""

from __future__ import annotations

from itertools import product
from numbers import Real
from pathlib import Path
from typing import Literal

import cv2
import numpy as np

from mosaic_ir.errors import MosaicError, named_arguments
from mosaic_ir.fusion.holes import fill_holes
from mosaic_ir.fusion.runners import Runner, load_runner
from mosaic_ir.models.devices import check_device
from mosaic_ir.pair import Pair
from mosaic_ir.thermal import Levels, Thermal, display_levels, to_display

Method = Literal["auto", "network"]
MODELS = {"auto": "fusion-fast", "network": "fusion"}
TILE = 768
MARGIN = 96  # farther than any network sees. Like TILE, a whole number of the weight maps' cells.


@named_arguments
def fuse(
    pair: Pair,
    method: Method = "auto",
    levels: Levels | None = None,
    valid: np.ndarray | None = None,
    *,
    model: str | Path | None = None,
    device: str = "auto",
) -> np.ndarray:
    """A picture (H, W, 3) uint8 RGB on the pair's grid, in which warm things stand out and visible detail stays.

    `levels` are the thermal values taken as black and white. Outside `valid` (H, W) the picture is black. `model` is a
    .safetensors or .onnx file to use in place of the method's own. Where one band is missing, the other shows as it is.
    """
    if not isinstance(pair, Pair):
        raise MosaicError(f"fuse takes a Pair, not a {type(pair).__name__}. Use read_pair(...) or Pair(rgb, thermal).")
    if valid is not None and (not isinstance(valid, np.ndarray) or valid.shape != pair.size_hw):
        raise MosaicError(f"{pair.name}: `valid` must be an array of the pair's shape {pair.size_hw}.")
    check_levels(levels)
    levels = None if levels is None else (float(levels[0]), float(levels[1]))
    check_device(device)
    runner = load_runner(model_for(method, model), device)
    pair, valid = pair.aligned(), None if valid is None else np.asarray(valid, bool)
    if pair.thermal is None:
        picture = np.array(pair.rgb)
    elif pair.rgb is None:
        picture = cv2.cvtColor(thermal_grey(pair.thermal, levels, valid), cv2.COLOR_GRAY2RGB)
    else:
        grey, both = thermal_grey(pair.thermal, levels, valid), pair.valid if valid is None else pair.valid & valid
        picture = np.empty(pair.rgb.shape, np.uint8)
        for top, left in product(*(range(0, length, TILE) for length in pair.size_hw)):
            window = np.s_[max(top - MARGIN, 0) : top + TILE + MARGIN, max(left - MARGIN, 0) : left + TILE + MARGIN]
            tile = _fused(runner, np.ascontiguousarray(pair.rgb[window]), grey[window], both[window])
            picture[top : top + TILE, left : left + TILE] = tile[min(top, MARGIN) :, min(left, MARGIN) :][:TILE, :TILE]
    return picture if valid is None else cv2.copyTo(picture, valid.astype(np.uint8))


def check_levels(levels: Levels | None) -> None:
    if levels is None:
        return
    numbers = isinstance(levels, tuple | list | np.ndarray) and np.iterable(levels)
    numbers = numbers and len(levels) == 2 and all(isinstance(level, Real) for level in levels)
    if not (numbers and -np.inf < levels[0] < levels[1] < np.inf):
        raise MosaicError(f"the thermal levels must be two numbers, the lower first, not {levels!r}.")


def model_for(method: str, model: str | Path | None) -> str:
    if not isinstance(method, str) or method not in MODELS:
        raise MosaicError(f"there is no fusion method {method!r}. Choose {' or '.join(MODELS)}.")
    if not isinstance(model, str | Path | None):
        raise MosaicError(f"`model` must be a model's name or file, not a {type(model).__name__}.")
    return str(model or MODELS[method])


def thermal_grey(thermal: Thermal, levels: Levels | None = None, valid: np.ndarray | None = None) -> np.ndarray:
    """The thermal band as it is fused. A camera that gave grey levels has chosen their contrast already."""
    if levels is None and not thermal.measured:
        levels = (0, 255)
    values = thermal.values
    return to_display(
        values, levels or thermal.levels or display_levels(values if valid is None else values[valid, None])
    )


def _fused(runner: Runner, rgb: np.ndarray, grey: np.ndarray, both: np.ndarray) -> np.ndarray:
    luminance = cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY)
    lift = np.zeros(grey.shape, np.float32)
    if both.any():
        bands = cv2.split(fill_holes(cv2.merge([luminance, grey]), both))
        lift = 255 * runner(*(np.multiply(band, 1 / 255, dtype=np.float32) for band in bands)).clip(0, 1) - luminance
    if not both.all():  # the band that is missing is black
        lift = np.where(both, lift, cv2.subtract(grey, luminance))
    # The same amount added to each channel leaves Cb and Cr as they were.
    return cv2.add(rgb.astype(np.int16), cv2.merge([np.rint(lift).astype(np.int16)] * 3), dtype=cv2.CV_8U)
