"""Folders of pairs with labels beside them: a user's own data, and the base of most public layouts."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from pathlib import Path

from mosaic_ir.datasets.catalogue import Catalogue
from mosaic_ir.datasets.frame import Frame
from mosaic_ir.datasets.label_folders import Labels
from mosaic_ir.datasets.listing import IMAGES, NameIndex, child, files_by_name, read_lines, subfolders
from mosaic_ir.datasets.sample import Dataset
from mosaic_ir.datasets.splits import WHOLE, is_split_name

VISIBLE = ("vi", "vis", "visible", "rgb", "color", "colour")
THERMAL = ("ir", "infrared", "thermal", "t", "lwir", "tir")
LIST_FOLDERS = (".", "meta", "splits", "ImageSets", "ImageSets/Main")


def recognise(root: Path) -> bool:
    return bool(homes(root))


def read(root: Path) -> Dataset:
    return fill(Catalogue(root, "pairs")).dataset()


def band_folders(home: Path) -> tuple[Path | None, Path | None]:
    thermal = child(home, *THERMAL)
    # On its own, images/ could be either band.
    return child(home, *VISIBLE) or (child(home, "images") if thermal else None), thermal


def homes(root: Path) -> list[Path]:
    """The folders that hold band folders: the root itself, or one for each split."""
    return [root] if any(band_folders(root)) else [home for home in subfolders(root) if any(band_folders(home))]


def fill(catalogue: Catalogue) -> Catalogue:
    for home in homes(catalogue.root):
        add_home(catalogue, home, *band_folders(home))
    return catalogue


def add_home(catalogue: Catalogue, home: Path, visible: Path | None, thermal: Path | None) -> None:
    found = list(_pair_up(visible, thermal))
    index = NameIndex((frame.name, frame.name) for frame in found)
    labels = Labels(catalogue, home, index)
    both = any(frame.rgb for frame in found) and any(frame.thermal for frame in found)
    frames = {}
    for frame in found:
        if both and not (frame.rgb and frame.thermal):
            band, folder = ("thermal", thermal) if frame.rgb else ("visible", visible)
            catalogue.leave_out(frame.name, f"it has no {band} frame. Expected {folder}/{frame.name}.*")
            continue
        with catalogue.attempt(frame.name):
            frames[frame.name] = labels.attach(frame)

    if home != catalogue.root:
        for frame in frames.values():
            catalogue.add(home.name.lower(), frame)
    elif lists := _listed(catalogue, index) or labels.lists:
        _add_by_list(catalogue, frames, lists)
    else:
        for name, frame in frames.items():
            top, slash, _ = name.partition("/")
            catalogue.add(top.lower() if slash and is_split_name(top) else WHOLE, frame)


def _pair_up(visible: Path | None, thermal: Path | None) -> Iterator[Frame]:
    rgb, ir = files_by_name(visible, IMAGES), files_by_name(thermal, IMAGES)
    for name in sorted(rgb.keys() | ir.keys()):
        yield Frame(name, rgb.get(name), ir.get(name), night=_is_night(name))


def _is_night(name: str) -> bool | None:
    """By a subfolder called day or night, or by the D or N that ends a frame's number in MFNet and MSRS."""
    if match := re.search(r"(?:^|/)(?:(?i:(day|night))/|\d{5}([DN])(?:_flip)?$)", name):
        return (match[1] or match[2])[0] in "Nn"
    return None


def _listed(catalogue: Catalogue, index: NameIndex) -> dict[str, list[str]]:
    """The frames that each list file names."""
    lists: dict[str, list[str]] = {}
    paths = [path for folder in LIST_FOLDERS for path in sorted((catalogue.root / folder).glob("*.txt"))]
    for path in (path for path in paths if is_split_name(path.stem)):
        names = lists.setdefault(path.stem.lower(), [])
        for entry in read_lines(path):
            if name := index.find(entry):
                names.append(name)
            else:
                catalogue.leave_out(entry, f"{path} lists it, but no single frame has that name. Mend the list.")
    return lists


def _add_by_list(catalogue: Catalogue, frames: Mapping[str, Frame], lists: Mapping[str, list[str]]) -> None:
    for split, names in lists.items():
        for name in dict.fromkeys(names):
            if name in frames:  # or else it was left out, with its reason
                catalogue.add(split, frames[name])
    if unlisted := set(frames).difference(*lists.values()):
        catalogue.notes.append(f"Frames in no split are not used: there are {len(unlisted)}, such as {min(unlisted)}.")
