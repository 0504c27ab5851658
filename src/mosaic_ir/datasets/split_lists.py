"""Puts each frame in its splits."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from pathlib import Path

from mosaic_ir.datasets.catalogue import Catalogue
from mosaic_ir.datasets.frame import FrameFiles
from mosaic_ir.datasets.names import NameIndex
from mosaic_ir.datasets.splits import WHOLE, is_split_name

LIST_FOLDERS = (".", "meta", "splits", "ImageSets", "ImageSets/Main")
_PER_CLASS = re.compile(r"\s(-1|0|1)$")  # VOC lists each class too, and has one called train

Lists = Mapping[str, list[str]]  # the keys of each split's frames


def listed(catalogue: Catalogue, index: NameIndex) -> Lists:
    """By the files that are named after a split."""
    lists: dict[str, list[str]] = {}
    for folders in (LIST_FOLDERS, ("ImageSets/Segmentation",)):
        for path in (path for folder in folders for path in sorted((catalogue.root / folder).glob("*.[tT][xX][tT]"))):
            if is_split_name(path.stem):
                lists.setdefault(path.stem.lower(), []).extend(_entries(catalogue, index, path))
        if lists := {split: keys for split, keys in lists.items() if keys}:
            break
    return lists


def described(catalogue: Catalogue, frames: Mapping[str, FrameFiles], index: NameIndex) -> Lists:
    """By the places that data.yaml names. Empty unless it names some for training, and they are here."""
    said, missing = catalogue.description, []
    lists: dict[str, list[str]] = {}
    for split, places in (("train", said.train), ("val", said.val), ("test", said.test)):
        keys: list[str] = []
        for place in places:
            if (path := _found_below(catalogue.root, place)) is None:
                missing += [place] * (split != "test")  # Roboflow names a test split also where it made none
            elif path.is_dir():
                keys += [key for key, frame in frames.items() if any(file.is_relative_to(path) for file in frame.files)]
            elif path.suffix.lower() == ".txt":
                keys += _entries(catalogue, index, path)
            else:
                keys += filter(None, [index.find(place)])
        if keys and set(keys) in map(set, lists.values()):
            catalogue.notes.append(f"The split {split} of {catalogue.yaml.name} repeats another, and is left out.")
        elif keys:
            lists[split] = keys
    if missing:
        catalogue.notes.append(f"{catalogue.yaml.name} names {missing[0]}, which is not in this folder.")
    return lists if "train" in lists else {}


def add_frames(catalogue: Catalogue, frames: Mapping[str, FrameFiles], lists: Lists) -> None:
    """By the lists, or where there are none, by a folder in each frame's key."""
    for split, keys in lists.items():
        for key in dict.fromkeys(keys):
            if key in frames:  # or else it was left out, with its reason
                catalogue.add(split, frames[key])
    if not lists:
        for key, frame in frames.items():
            catalogue.add(next(filter(is_split_name, key.lower().split("/")[:-1]), WHOLE), frame)
    elif unlisted := set(frames).difference(*lists.values()):
        catalogue.notes.append(f"Frames in no split are not used: there are {len(unlisted)}, such as {min(unlisted)}.")


def _entries(catalogue: Catalogue, index: NameIndex, path: Path) -> Iterator[str]:
    entries = catalogue.entries(path)
    if "_" in path.stem and all(map(_PER_CLASS.search, entries)):
        return
    for entry in entries:
        if key := index.find(entry):
            yield key
        else:
            catalogue.leave_out(entry, f"{path} lists it, but no single frame has that name. Mend the list.")


def _found_below(root: Path, place: str) -> Path | None:
    """Exports write ../train/images for train/images, and people the paths of another machine."""
    parts = [part for part in re.split(r"[\\/]", place) if part not in ("", ".", "..")]
    return next(filter(Path.exists, (root.joinpath(*parts[start:]) for start in range(len(parts) or 1))), None)
