"""One module for each layout, with `recognise(root)` and `read(root)`."""

from __future__ import annotations

from pathlib import Path

from mosaic_ir.datasets.layouts import msrs, pairs
from mosaic_ir.datasets.sample import Dataset
from mosaic_ir.errors import MosaicError

LAYOUTS = (msrs, pairs)  # the most particular first


def is_dataset(root: Path) -> bool:
    """Whether a folder has a known layout. Unlabelled pairs have one too."""
    return root.is_dir() and any(layout.recognise(root) for layout in LAYOUTS)


def open_dataset(root: Path | str) -> Dataset:
    """List a data set's frames and read its boxes. No image is read until a sample is loaded."""
    root = Path(root)
    if not root.is_dir():
        raise MosaicError(f"{root} is not a folder. Give the folder of a data set, unpacked.")
    for layout in LAYOUTS:
        if layout.recognise(root):
            return layout.read(root)
    raise MosaicError(
        f"{root} has no known layout. Put the frames in vi/ and ir/ and their labels in labels/ or masks/, "
        "or give the top folder of FLIR-aligned, LLVIP, MFNet, MSRS, M3FD, KAIST or a VT set."
    )
