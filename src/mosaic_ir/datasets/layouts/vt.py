"""VT821, VT1000 and VT5000: {RGB,T,GT}, which VT5000 has once in Train/ and once in Test/."""

import re
from pathlib import Path

from mosaic_ir.datasets.catalogue import Catalogue
from mosaic_ir.datasets.layouts import pairs
from mosaic_ir.datasets.listing import children, subfolders
from mosaic_ir.datasets.sample import Dataset
from mosaic_ir.errors import MosaicError

NAME = re.compile("VT(821|1000|5000)", re.IGNORECASE)


def recognise(root: Path) -> bool:
    return any(len(children(home, "RGB", "T", "GT")) == 3 for home in pairs.homes(root))


def read(root: Path) -> Dataset:
    # Taken for splits of one set, the test sets would be trained on.
    if len(sets := [folder for folder in subfolders(root) if NAME.match(folder.name)]) > 1:
        raise MosaicError(f"{root} holds several data sets. Give one of them, such as {sets[-1]}.")
    named = NAME.findall("/".join(root.resolve().parts[-2:]))
    # The thermal band is in false colour. Where its palette cannot be told, brightness stands in for heat.
    return pairs.fill(Catalogue(root, f"VT{named[-1] if named else ''}", palette="grey")).dataset()
