"""MFNet: images/ of four-channel PNGs whose alpha is the thermal band, labels/, and a list for each split."""

from contextlib import suppress
from pathlib import Path

from PIL import Image

from mosaic_ir.datasets.catalogue import Catalogue
from mosaic_ir.datasets.frame import FrameFiles
from mosaic_ir.datasets.layouts import pairs
from mosaic_ir.datasets.listing import child, files_by_name
from mosaic_ir.datasets.sample import Dataset
from mosaic_ir.sources.pairing import THERMAL_NAMES

MASK_CLASSES = ("unlabelled", "car", "person", "bike", "curve", "car stop", "guardrail", "colour cone", "bump")


def recognise(root: Path) -> bool:
    if not any(root.glob("labels/*.png")) or child(root, *THERMAL_NAMES):
        return False
    for path in sorted((root / "images").glob("*.png")):
        with suppress(OSError), Image.open(path) as image:  # a damaged file must not hide the layout
            return image.mode == "RGBA" and image.getchannel("A").getextrema() != (255, 255)
    return False


def read(root: Path) -> Dataset:
    catalogue = Catalogue(root, "MFNet", mask_classes=MASK_CLASSES)
    images = files_by_name(root / "images", (".png",))
    pairs.label_frames(catalogue, {name: FrameFiles(name, path, path) for name, path in images.items()})
    # train.txt lists mirrored copies that the download lacks. Training mirrors frames itself.
    catalogue.problems = [problem for problem in catalogue.problems if not problem.name.endswith("_flip")]
    return catalogue.dataset()
