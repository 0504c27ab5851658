"""Labels that are stored as images."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from PIL import Image

from mosaic_ir.classes import IGNORE
from mosaic_ir.errors import MosaicError
from mosaic_ir.geometry import SizeHW

_PACKING = np.array([65536, 256, 1])
_VOC_VOID = (224, 224, 192)


def read_class_ids(
    path: Path, class_count: int, size_hw: SizeHW | None = None, colours: Sequence[tuple[int, int, int]] = ()
) -> np.ndarray:
    """A grey or palette image of class ids. Its colours mean nothing, unless `colours` gives each class's."""
    image = _open(path, size_hw)
    if colours and image.mode in ("P", "RGB", "RGBA"):
        return _ids_by_colour(path, image, colours)
    ids = np.asarray(image)
    if ids.ndim == 3:
        if ids.shape[2] > 2 and (ids[..., 1:3] != ids[..., :1]).any():
            raise MosaicError(f"{path} holds colours, not class ids. Save it as a grey or palette PNG of ids.")
        ids = ids[..., 0]
    unknown = ids[((ids < 0) | (ids >= class_count)) & (ids != IGNORE)]
    if unknown.size:
        raise MosaicError(
            f"{path} holds the class id {unknown[0]}, but {class_count} classes are named. "
            f"Name them all in mask_classes.txt, and use {IGNORE} for pixels to ignore."
        )
    return ids.astype(np.uint8)


def read_grey(path: Path, size_hw: SizeHW | None = None) -> np.ndarray:
    image = _open(path, size_hw)
    if image.mode.startswith("I;16"):  # which Pillow would clip at 255
        return (np.asarray(image) >> 8).astype(np.uint8)
    return np.asarray(image.convert("L"))


def _ids_by_colour(path: Path, image: Image.Image, colours: Sequence[tuple[int, int, int]]) -> np.ndarray:
    codes, ids = np.asarray(image.convert("RGB")) @ _PACKING, np.full(image.size[::-1], -1, np.int16)
    for label, colour in ((IGNORE, _VOC_VOID), *enumerate(colours)):
        ids[codes == colour @ _PACKING] = label
    if (ids < 0).any():
        stray = ",".join(map(str, np.asarray(image.convert("RGB"))[ids < 0][0]))
        raise MosaicError(f"{path} holds the colour {stray}, which no class has. Add it to labelmap.txt.")
    return ids.astype(np.uint8)


def _open(path: Path, size_hw: SizeHW | None) -> Image.Image:
    try:
        with Image.open(path) as image:
            if size_hw and image.size != size_hw[::-1]:
                sizes = f"{image.width}x{image.height} and its frame {size_hw[1]}x{size_hw[0]}"
                raise MosaicError(f"{path} is {sizes}. Save it at the frame's size.")
            return image.copy()
    except (OSError, SyntaxError, Image.DecompressionBombError) as error:
        raise MosaicError(f"{path} is not a readable image. Save it again as a PNG.") from error
