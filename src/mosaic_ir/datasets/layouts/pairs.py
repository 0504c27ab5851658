"""Folders of pairs with labels beside them: a user's own data, and the base of most public layouts."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from mosaic_ir.datasets.catalogue import Catalogue
from mosaic_ir.datasets.frame import FrameFiles
from mosaic_ir.datasets.label_files import LabelFiles, files_below, sort_label_files
from mosaic_ir.datasets.labels import Labels
from mosaic_ir.datasets.listing import child, name_below, subfolders
from mosaic_ir.datasets.names import LABEL_FOLDERS, PICTURE_FOLDERS, band_of, role_of, without_bands, without_roles
from mosaic_ir.datasets.sample import Dataset
from mosaic_ir.datasets.split_lists import add_frames, described, listed
from mosaic_ir.errors import MosaicError, Problem
from mosaic_ir.formats.images import IMAGE_SUFFIXES
from mosaic_ir.sources.listing import list_files
from mosaic_ir.sources.pairing import Listing, find_pairs

_FRAME_SUFFIXES = {*IMAGE_SUFFIXES, ".fff", ".csv"}


def recognise(root: Path) -> bool:
    return bool(homes(root))


def read(root: Path, own_yaml: Path | None = None) -> Dataset:
    return fill(Catalogue(root, "pairs", own_yaml=own_yaml)).dataset()


def band_folders(home: Path) -> tuple[Path | None, Path | None]:
    visible, thermal = (_band_folder(home, band) for band in ("rgb", "thermal"))
    pictures = child(home, *PICTURE_FOLDERS)
    if thermal:
        return visible or pictures, thermal
    return None if pictures else visible, None  # beside images/, a lone vis/ holds visualisations


def _band_folder(home: Path, band: str) -> Path | None:
    found = [folder for folder in subfolders(home) if band_of(folder.name) == band]
    if len(found) > 1:
        raise MosaicError(f"{found[0]} and {found[1]} are named as one band. Rename the one that is not to be used.")
    return found[0] if found else None


def homes(root: Path) -> list[Path]:
    """The folders that hold band folders: the root itself, or one for each split."""
    if any(band_folders(root)):
        return [root]
    return [home for home in subfolders(root) if not role_of([home.name]) and any(band_folders(home))]


def fill(catalogue: Catalogue) -> Catalogue:
    root = catalogue.root
    frames: dict[str, FrameFiles] = {}
    orphans: list[Problem] = []
    for home in (found := homes(root)):
        bands = [folder if folder and list_files(folder, _FRAME_SUFFIXES) else None for folder in band_folders(home)]
        if any(bands):
            listing = find_pairs(None, bands[0], bands[1])
            frames |= frames_of(listing, root, "" if home == root else f"{home.name}/")
            orphans += orphans_of(listing, root)
    label_frames(catalogue, frames, orphans, by_home=found != [root])
    return catalogue


def frames_of(listing: Listing, root: Path, home: str = "") -> dict[str, FrameFiles]:
    """By key. A name keeps its folders of pictures only where it needs them to differ from another."""
    frames: dict[str, FrameFiles] = {}
    for match in listing.matches:
        if not match.is_video and not _lies_with_labels(root, match.files[0]):
            name = match.name if home + without_roles(match.name) in frames else without_roles(match.name)
            frames[home + name] = FrameFiles(name, match.rgb, match.ir)
    return frames


def orphans_of(listing: Listing, root: Path) -> list[Problem]:
    return [orphan for orphan in listing.orphans if not _lies_with_labels(root, Path(orphan.name))]


def is_picture(root: Path, path: Path) -> bool:
    return path.suffix.lower() in IMAGE_SUFFIXES and not _lies_with_labels(root, path)


def _lies_with_labels(root: Path, path: Path) -> bool:
    return role_of(path.parts[len(root.parts) : -1]) in LABEL_FOLDERS


def label_frames(
    catalogue: Catalogue,
    found: Mapping[str, FrameFiles],
    orphans: Sequence[Problem] = (),
    files: LabelFiles | None = None,
    by_home: bool = False,
) -> None:
    """Give the frames their labels, and add them to their splits."""
    root = catalogue.root
    catalogue.problems += orphans
    # Labels may be named after either band's file. Those of an orphan are not a second fault.
    owners = [(key, path) for key, frame in found.items() for path in frame.files]
    owners += [(without_bands(name_below(root, Path(each.name))) + "?", Path(each.name)) for each in orphans]
    spellings = [*((key, key) for key in found), *((key, without_bands(name_below(root, p))) for key, p in owners)]
    labels = Labels(catalogue, files or sort_label_files(root, files_below(root)), spellings)
    frames = attach_all(catalogue, labels, ((key, replace(f, night=is_night(f.name))) for key, f in found.items()))
    if by_home:
        for key, frame in frames.items():
            catalogue.add(key.partition("/")[0].lower(), frame)
    else:
        lists = described(catalogue, found, labels.index) or listed(catalogue, labels.index) or labels.lists
        add_frames(catalogue, frames, lists)


def attach_all(catalogue: Catalogue, labels: Labels, found: Iterable[tuple[str, FrameFiles]]) -> dict[str, FrameFiles]:
    frames = {}
    for key, frame in found:
        with catalogue.attempt(frame.name):
            frames[key] = labels.attach(key, frame)
    return frames


def is_night(name: str) -> bool | None:
    """By a subfolder called day or night, or by the D or N that ends a frame's number in MFNet and MSRS."""
    if match := re.search(r"(?:^|/)(?:(?i:(day|night))/|\d{5}([DN])(?:_flip)?$)", name):
        return (match[1] or match[2])[0] in "Nn"
    return None
