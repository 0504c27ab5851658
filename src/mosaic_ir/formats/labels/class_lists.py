"""The files that name a data set's classes."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from mosaic_ir.classes import plain
from mosaic_ir.errors import MosaicError
from mosaic_ir.formats.labels.data_yaml import YAML_SUFFIXES, read_data_yaml
from mosaic_ir.formats.labels.text import read_lines

DATA_YAMLS = ("data.yaml", "dataset.yaml", "data.yml", "dataset.yml")
BOX_CLASS_FILES = ("classes.txt", "obj.names", "classes.names", "_darknet.labels", *DATA_YAMLS)
MASK_CLASS_FILE = "mask_classes.txt"
LABEL_MAP = "labelmap.txt"

Colour = tuple[int, int, int]


def read_classes(path: Path) -> tuple[str, ...]:
    names = tuple(read_data_yaml(path).names if path.suffix.lower() in YAML_SUFFIXES else read_lines(path))
    if len(set(map(plain, names))) < len(names):
        raise MosaicError(f"{path} names a class twice. Give each class one line and its own name.")
    return names


def agreed_classes(paths: Sequence[Path]) -> tuple[str, ...]:
    """The longest of these lists, provided that none gives a number another class. Empty if there is none."""
    lists = {path: read_classes(path) for path in paths}
    longest = max(lists, key=lambda path: len(lists[path]), default=None)
    if longest is None:
        return ()
    for path, names in lists.items():
        for number, (own, other) in enumerate(zip(names, lists[longest], strict=False)):
            if plain(own) != plain(other):
                raise MosaicError(
                    f"class {number} is {other} in {longest}, but {own} in {path}. "
                    "Remove the list that the labels were not written with."
                )
    return lists[longest]


def read_label_map(path: Path) -> dict[str, Colour]:
    """CVAT's lines of `name:red,green,blue:parts:actions`. The background comes first."""
    colours = {}
    for line in read_lines(path):
        try:
            name, colour = line.split(":")[:2]
            red, green, blue = map(int, colour.split(","))
        except ValueError as error:
            raise MosaicError(f"{path} has the line {line!r}. Write name:red,green,blue for each class.") from error
        colours[name.strip()] = red, green, blue
    return dict(sorted(colours.items(), key=lambda item: item[0] != "background"))
