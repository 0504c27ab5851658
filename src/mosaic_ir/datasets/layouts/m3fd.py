"""M3FD: {Vis,Ir,Annotation} with VOC files, or {vi,ir,labels,meta} with YOLO files and lists."""

from pathlib import Path

from mosaic_ir.datasets.catalogue import Catalogue
from mosaic_ir.datasets.layouts import pairs
from mosaic_ir.datasets.listing import children
from mosaic_ir.datasets.sample import Dataset

FORMS = (("Vis", "Ir", "Annotation"), ("vi", "ir", "labels", "meta"))


def recognise(root: Path) -> bool:
    return any(len(children(root, *names)) == len(names) for names in FORMS)


def read(root: Path) -> Dataset:
    # Three orders of the classes circulate, so none is assumed: YOLO files need their classes.txt.
    note = "M3FD has no official split, so scores compare only between runs on the same lists."
    return pairs.fill(Catalogue(root, "M3FD", states_sizes=False, notes=[note])).dataset()
