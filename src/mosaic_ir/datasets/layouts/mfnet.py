"""MFNet: images/ of four-channel PNGs whose alpha is the thermal band, labels/, and a list for each split."""

from contextlib import suppress
from pathlib import Path

from PIL import Image

from mosaic_ir.datasets.catalogue import Catalogue
from mosaic_ir.datasets.layouts import pairs
from mosaic_ir.datasets.sample import Dataset

MASK_CLASSES = ("unlabelled", "car", "person", "bike", "curve", "car stop", "guardrail", "colour cone", "bump")


def recognise(root: Path) -> bool:
    if not (root / "labels").is_dir() or any(pairs.band_folders(root)):
        return False
    for path in sorted((root / "images").glob("*.png")):
        with suppress(OSError), Image.open(path) as image:  # a damaged file must not hide the layout
            return image.mode == "RGBA"
    return False


def read(root: Path) -> Dataset:
    catalogue = Catalogue(root, "MFNet", mask_classes=MASK_CLASSES)
    pairs.add_home(catalogue, root, root / "images", root / "images")
    # train.txt lists mirrored copies that the download lacks. Training mirrors frames itself.
    catalogue.problems = [problem for problem in catalogue.problems if not problem.name.endswith("_flip")]
    return catalogue.dataset()
