"""What a folder's name says of its content, and which frame a path means."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from urllib.parse import unquote

from mosaic_ir.formats.images import IMAGE_SUFFIXES
from mosaic_ir.formats.labels.data_yaml import Band
from mosaic_ir.formats.labels.draft import MARK
from mosaic_ir.sources.pairing import THERMAL_NAMES, VISIBLE_NAMES

PICTURE_FOLDERS = ("images", "jpegimages", "imgs", "img")
BOX_FOLDERS = ("annotations", "annotation", "labels", "label")
MASK_FOLDERS = ("masks", "segmentation_labels", "segmentationclass", "labels", "label", "annotations")  # by rank
SALIENCY_FOLDERS = ("gt", "saliency")
LABEL_FOLDERS = {*BOX_FOLDERS, *MASK_FOLDERS, *SALIENCY_FOLDERS, "segmentationobject"}

_DARKNET_FOLDER = re.compile("obj_(.+)_data", re.IGNORECASE)
# Label Studio puts a hash before an uploaded picture's name, and Roboflow one after it.
_TOOL_TAGS = re.compile(r"^/data/upload/\d+/|(?<![^/])([0-9a-f]{8}(-|__))+(?=[^/]+$)|_[a-zA-Z]+\.rf\.\w+$")


def role_of(folders: Sequence[str]) -> str | None:
    """The innermost of these that is named for pictures or for labels, in lower case."""
    roles = ("images" if _DARKNET_FOLDER.fullmatch(name) else name.lower() for name in reversed(folders))
    return next((role for role in roles if role in PICTURE_FOLDERS or role in LABEL_FOLDERS), None)


def band_of(folder: str) -> Band | None:
    name = re.sub("^images?[_-]?(?=..)|[_-]?images?$", "", folder.lower())
    return "thermal" if name in THERMAL_NAMES else "rgb" if name in VISIBLE_NAMES else None


def without_roles(name: str) -> str:
    """images/train/a, train/labels/a and obj_train_data/a are all train/a."""
    *folders, stem = name.split("/")
    folders = [match[1] if (match := _DARKNET_FOLDER.fullmatch(folder)) else folder for folder in folders]
    return "/".join([*(folder for folder in folders if not role_of([folder])), stem])


def without_bands(name: str) -> str:
    *folders, stem = without_roles(name).split("/")
    return "/".join([*(folder for folder in folders if not band_of(folder)), stem])


def frame_name(entry: str) -> str:
    """A frame's name from the way a list or an annotation spells it: any slashes, with or without a suffix."""
    entry = entry.replace("\\", "/")
    stem, _, suffix = entry.rpartition(".")
    return stem if f".{suffix.lower()}" in IMAGE_SUFFIXES else entry


class NameIndex:
    """Finds the frame that a path means, though either may have more leading folders than the other."""

    def __init__(self, spellings: Iterable[tuple[str, str]]) -> None:
        """Each frame's name, with each path without a suffix that it goes by."""
        self._whole: dict[str, set[str]] = {}
        self._endings: dict[str, set[str]] = {}
        for name, spelling in spellings:
            for whole in (spelling, *MARK.findall(spelling)):
                self._whole.setdefault(whole, set()).add(name)
            for ending in _endings(spelling):
                self._endings.setdefault(ending, set()).add(name)

    def find(self, entry: str) -> str | None:
        """None where no frame fits, or more than one."""
        for reading in _readings(frame_name(entry)):
            path, *shorter = _endings(reading)
            fits = (self._whole.get(path), self._endings.get(path), *map(self._whole.get, shorter))
            if len(names := next(filter(None, fits), set())) == 1:
                return next(iter(names))
        return None


def _readings(name: str) -> Iterator[str]:
    yield from MARK.findall(name)
    yield name
    yield without_roles(name)
    yield without_bands(name)
    yield _TOOL_TAGS.sub("", without_bands(unquote(name)))


def _endings(name: str) -> list[str]:
    parts = name.split("/")
    return ["/".join(parts[start:]) for start in range(len(parts))]
