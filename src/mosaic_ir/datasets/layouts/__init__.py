"""One module for each layout, with `recognise(root)` and `read(root)`."""

from __future__ import annotations

from pathlib import Path

from mosaic_ir.datasets.label_folders import has_labels
from mosaic_ir.datasets.layouts import flir, kaist, llvip, m3fd, mfnet, msrs, pairs, vt
from mosaic_ir.datasets.listing import subfolders
from mosaic_ir.datasets.sample import Dataset
from mosaic_ir.errors import MosaicError

LAYOUTS = (flir, kaist, mfnet, llvip, msrs, m3fd, vt, pairs)  # the most particular first


def is_dataset(root: Path) -> bool:
    """Whether a folder holds labelled frames in a known layout."""
    if not root.is_dir():
        return False
    labelled = any(has_labels(home, root) for home in (root, *subfolders(root)))
    return kaist.recognise(root) or (labelled and any(layout.recognise(root) for layout in LAYOUTS))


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
