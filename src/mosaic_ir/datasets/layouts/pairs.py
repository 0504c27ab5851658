"""Folders of pairs with labels beside them: a user's own data, and the base of most public layouts."""

from __future__ import annotations

import re
from collections.abc import Iterator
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


def fill(catalogue: Catalogue, ignore_difficult: bool = True) -> Catalogue:
    root = catalogue.root
    for home in homes(root):
        frames = {frame.name: frame for frame in _frames(catalogue, home, ignore_difficult)}
        if home != root:
            members = [(home.name.lower(), frame) for frame in frames.values()]
        else:
            members = list(_split_up(catalogue, frames))
        for split, frame in members:
            catalogue.add(split, frame)
    return catalogue


def night_by_name(name: str) -> bool | None:
    """MFNet and the sets made from it end a frame's number in D or N."""
    match = re.search(r"(?:^|/)\d{5}([DN])(?:_flip)?$", name)
    return match[1] == "N" if match else None


def _frames(catalogue: Catalogue, home: Path, ignore_difficult: bool) -> Iterator[Frame]:
    folders = band_folders(home)
    visible, thermal = (files_by_name(folder, IMAGES) for folder in folders)
    names = sorted(visible.keys() | thermal.keys())
    labels = Labels(catalogue, home, names, ignore_difficult)
    for name in names:
        if visible and thermal and not (name in visible and name in thermal):
            band, folder = ("thermal", folders[1]) if name in visible else ("visible", folders[0])
            catalogue.leave_out(name, f"no {band} frame. Expected {folder}/{name}.*")
            continue
        with catalogue.attempt(name):
            night = night_by_name(name)
            night = next((part == "night" for part in name.lower().split("/")[:-1] if part in ("day", "night")), night)
            yield Frame(
                name,
                visible.get(name),
                thermal.get(name),
                labels.boxes(name),
                labels.masks.get(name),
                labels.saliency.get(name),
                night,
            )


def _split_up(catalogue: Catalogue, frames: dict[str, Frame]) -> Iterator[tuple[str, Frame]]:
    """By list files, or else by the band folders' subfolders, or else not at all."""
    lists = split_lists(catalogue.root)
    if not lists:
        for name, frame in frames.items():
            folder, slash, _ = name.partition("/")
            yield folder.lower() if slash and is_split_name(folder) else WHOLE, frame
        return
    index, left_out = NameIndex(frames), NameIndex(problem.name for problem in catalogue.problems)
    unlisted = set(frames)
    for split, path in lists.items():
        for entry, found in {entry: index.find(entry) for entry in read_lines(path)}.items():
            if found:
                unlisted.discard(found)
                yield split, frames[found]
            elif not left_out.find(entry):
                catalogue.leave_out(entry, f"{path} lists it, but no single frame has that name. Mend the list.")
    if unlisted:
        catalogue.notes.append(f"{len(unlisted)} frames are in no list and are not used, such as {min(unlisted)}.")


def split_lists(root: Path) -> dict[str, Path]:
    paths = (path for folder in LIST_FOLDERS for path in sorted((root / folder).glob("*.txt")))
    return {path.stem.lower(): path for path in paths if is_split_name(path.stem)}
