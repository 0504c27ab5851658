"""MSRS: {train,test}/{vi,ir,Segmentation_labels}, with YOLO boxes in labels/ where they were added."""

from pathlib import Path

from mosaic_ir.datasets.catalogue import Catalogue
from mosaic_ir.datasets.layouts import pairs
from mosaic_ir.datasets.layouts.mfnet import MASK_CLASSES
from mosaic_ir.datasets.listing import child
from mosaic_ir.datasets.sample import Dataset


def recognise(root: Path) -> bool:
    return any(child(home, "Segmentation_labels") for home in pairs.homes(root))


def read(root: Path) -> Dataset:
    return pairs.fill(Catalogue(root, "MSRS", mask_classes=MASK_CLASSES)).dataset()
