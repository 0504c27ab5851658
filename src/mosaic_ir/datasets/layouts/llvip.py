"""LLVIP: {visible,infrared}/{train,test}/N.jpg, and the VOC files of both splits in Annotations/."""

from pathlib import Path

from mosaic_ir.datasets.catalogue import Catalogue
from mosaic_ir.datasets.layouts import pairs
from mosaic_ir.datasets.listing import child
from mosaic_ir.datasets.sample import Dataset


def recognise(root: Path) -> bool:
    thermal, labels = child(root, "infrared"), child(root, "Annotations")
    return bool(thermal and labels and child(thermal, "train", "test") and any(labels.glob("*.xml")))


def read(root: Path) -> Dataset:
    return pairs.fill(Catalogue(root, "LLVIP", states_sizes=False)).dataset()
