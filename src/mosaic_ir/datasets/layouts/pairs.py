"""Folders of pairs with labels beside them: a user's own data, and the base of most public layouts."""

from __future__ import annotations

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from mosaic_ir.datasets.catalogue import Catalogue
from mosaic_ir.datasets.frame import FrameFiles
from mosaic_ir.datasets.label_folders import Labels
from mosaic_ir.datasets.listing import NameIndex, child, name_below, subfolders
from mosaic_ir.datasets.sample import Dataset
from mosaic_ir.datasets.splits import WHOLE, is_split_name
from mosaic_ir.errors import MosaicError
from mosaic_ir.formats.images import IMAGE_SUFFIXES
from mosaic_ir.sources.pairing import THERMAL_NAMES, VISIBLE_NAMES, find_pairs, list_files

LIST_FOLDERS = (".", "meta", "splits", "ImageSets", "ImageSets/Main")


def recognise(root: Path) -> bool:
    return bool(homes(root))


def read(root: Path) -> Dataset:
    return fill(Catalogue(root, "pairs")).dataset()


def band_folders(home: Path) -> tuple[Path | None, Path | None]:
    visible, thermal = (_band_folder(home, names) for names in (VISIBLE_NAMES, THERMAL_NAMES))
    return visible or (child(home, "images") if thermal else None), thermal  # alone, images/ could be either band


def _band_folder(home: Path, names: Collection[str]) -> Path | None:
    found = [folder for folder in subfolders(home) if folder.name.lower() in names]
    if len(found) > 1:
        raise MosaicError(f"{found[0]} and {found[1]} are named as one band. Rename the one that is not to be used.")
    return found[0] if found else None


def homes(root: Path) -> list[Path]:
    """The folders that hold band folders: the root itself, or one for each split."""
    return [root] if any(band_folders(root)) else [home for home in subfolders(root) if any(band_folders(home))]


def fill(catalogue: Catalogue) -> Catalogue:
    for home in homes(catalogue.root):
        visible, thermal = (
            folder if folder and list_files(folder, IMAGE_SUFFIXES) else None for folder in band_folders(home)
        )
        if not (visible or thermal):
            continue
        listing = find_pairs(None, visible, thermal)
        catalogue.problems += listing.orphans
        stills = (match for match in listing.matches if not match.is_video)
        frames = [FrameFiles(match.name, match.rgb, match.ir) for match in stills]
        add_home(catalogue, home, frames, [Path(orphan.name) for orphan in listing.orphans])
    return catalogue


def add_home(catalogue: Catalogue, home: Path, found: Sequence[FrameFiles], orphans: Sequence[Path] = ()) -> None:
    """Give the frames below one folder their labels and splits."""
    # Labels may be named after either band's file. Those of an orphan are not a second fault.
    owners = [(frame.name, path) for frame in found for path in frame.files] + [(str(path), path) for path in orphans]
    spellings = [(name, name_below(home, path).partition("/")[2]) for name, path in owners]
    index = NameIndex([*((frame.name, frame.name) for frame in found), *spellings])
    labels, frames = Labels(catalogue, home, index), {}
    for frame in found:
        with catalogue.attempt(frame.name):
            frames[frame.name] = labels.attach(replace(frame, night=_is_night(frame.name)))

    if home != catalogue.root:
        for frame in frames.values():
            catalogue.add(home.name.lower(), frame)
    elif lists := _listed(catalogue, index) or labels.lists:
        _add_by_list(catalogue, frames, lists)
    else:
        for name, frame in frames.items():
            top, slash, _ = name.partition("/")
            catalogue.add(top.lower() if slash and is_split_name(top) else WHOLE, frame)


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
        for entry in catalogue.entries(path):
            if name := index.find(entry):
                names.append(name)
            else:
                catalogue.leave_out(entry, f"{path} lists it, but no single frame has that name. Mend the list.")
    return {split: names for split, names in lists.items() if names}


def _add_by_list(catalogue: Catalogue, frames: Mapping[str, FrameFiles], lists: Mapping[str, list[str]]) -> None:
    for split, names in lists.items():
        for name in dict.fromkeys(names):
            if name in frames:  # or else it was left out, with its reason
                catalogue.add(split, frames[name])
    if unlisted := set(frames).difference(*lists.values()):
        catalogue.notes.append(f"Frames in no split are not used: there are {len(unlisted)}, such as {min(unlisted)}.")
