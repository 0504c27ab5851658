"""The files that name a data set's classes."""

from __future__ import annotations

from pathlib import Path

import yaml

from mosaic_ir.classes import plain
from mosaic_ir.errors import MosaicError
from mosaic_ir.formats.labels.text import read_lines, read_text

BOX_CLASS_FILES = ("classes.txt", "obj.names", "classes.names", "data.yaml", "dataset.yaml")
MASK_CLASS_FILE = "mask_classes.txt"


def read_classes(path: Path) -> tuple[str, ...]:
    names = tuple(_yaml_names(path) if path.suffix.lower() == ".yaml" else read_lines(path))
    if len(set(map(plain, names))) < len(names):
        raise MosaicError(f"{path} names a class twice. Give each class one line and its own name.")
    return names


def _yaml_names(path: Path) -> list[str]:
    try:
        names = yaml.load(read_text(path), yaml.BaseLoader)["names"]  # all text: a class may be called `no`
        names = [names[str(index)] for index in range(len(names))] if isinstance(names, dict) else names
        if isinstance(names, list) and all(isinstance(name, str) and name for name in names):
            return names
    except (yaml.YAMLError, KeyError, TypeError):
        pass
    raise MosaicError(f"{path} has no readable `names`. List the classes there, or number them from 0.")
