"""Gives each frame the labels that the files of its data set hold for it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from posixpath import dirname

from mosaic_ir.datasets.catalogue import Catalogue
from mosaic_ir.datasets.frame import FrameFiles
from mosaic_ir.datasets.label_files import LabelFiles
from mosaic_ir.datasets.listing import name_below
from mosaic_ir.datasets.names import (
    BOX_FOLDERS,
    MASK_FOLDERS,
    PICTURE_FOLDERS,
    NameIndex,
    band_of,
    frame_name,
    role_of,
    without_bands,
)
from mosaic_ir.datasets.splits import split_named_in
from mosaic_ir.errors import MosaicError
from mosaic_ir.formats.labels.box import FrameLabels
from mosaic_ir.formats.labels.class_lists import (
    BOX_CLASS_FILES,
    LABEL_MAP,
    MASK_CLASS_FILE,
    agreed_classes,
    read_label_map,
)
from mosaic_ir.formats.labels.data_yaml import YAML_SUFFIXES, Band, read_data_yaml
from mosaic_ir.formats.labels.voc import is_difficult, read_voc_frame
from mosaic_ir.formats.labels.yolo import read_yolo


@dataclass(frozen=True)
class _Claim:
    """What one file says of one frame."""

    path: Path
    entry: str  # the frame's name as that file spells it
    labels: FrameLabels | None = None  # where the file has been read


class Labels:
    """A frame's boxes come from a file of many frames, or else VOC, or else YOLO, which alone names no class.

    Frames go by their key: the path below the root, less the folders that are named for a band or for pictures.
    """

    def __init__(
        self, catalogue: Catalogue, files: LabelFiles, spellings: Sequence[tuple[str, str]], anywhere: bool = False
    ) -> None:
        """`anywhere` takes labels in any folder, not only in those that mirror the frames' own."""
        self._catalogue, self._files, self._spellings = catalogue, files, spellings
        self.index = NameIndex(spellings)
        self.lists: dict[str, list[str]] = {}  # the frames of each file that is named after a split
        self._unused: list[Path] = []
        self._folders = {""} | {key[:end] for key, _ in spellings for end, sign in enumerate(key) if sign == "/"}
        boxes = set(files.boxes if anywhere else self._best_placed(files.boxes))
        self._tables = self._read_tables([path for path in files.tables if path in boxes])
        self._voc = self._claims((path for path in files.voc if path in boxes), taken=self._tables)
        if self._voc:  # VOC files name only the classes that they show, in no order
            catalogue.name_box_classes(catalogue.description.names)
        self._yolo = self._claims((path for path in files.yolo if path in boxes), taken=self._tables | self._voc)
        self._yolo_folders = set(map(dirname, self._yolo))
        by_folder = {claim.path.parent: claim.path for claims in self._yolo.values() for claim in claims}
        self._yolo_forms = {folder: self._yolo_form(path) for folder, path in by_folder.items()}
        self._masks = self._read_masks()
        self._saliency = self._claims(self._best_placed(files.saliency))
        self._report_the_rest()

    def attach(self, key: str, frame: FrameFiles) -> FrameFiles:
        mask, saliency = (found[key][0].path if key in found else None for found in (self._masks, self._saliency))
        frame = replace(frame, mask=mask, saliency=saliency)
        if not (claims := self._tables.get(key) or self._voc.get(key) or self._yolo.get(key)):
            # YOLO needs no file for an empty frame. One with a mask is rather a frame whose boxes were not drawn.
            empty = dirname(key) in self._yolo_folders and not mask and not saliency
            self._catalogue.taken_as_empty += empty
            return replace(frame, boxes=[] if empty else None)
        if len(claims) > 1:  # each band may have labels of its own
            band = self._catalogue.description.band or "thermal"
            claims = [claim for claim in claims if self._band_named(claim, frame) == band] or claims
        labels, *others = map(self._read, claims)
        for claim, other in zip(claims[1:], others, strict=True):
            if other.boxes != labels.boxes:
                raise MosaicError(f"{claims[0].path} and {claim.path} label it differently. Keep one of them.")
        drawn_on = self._band_named(claims[0], frame)
        return replace(frame, boxes=labels.boxes, size_hw=labels.size_hw, ids=labels.ids, drawn_on=drawn_on)

    def _read(self, claim: _Claim) -> FrameLabels:
        if claim.labels:
            return claim.labels
        if claim.path.suffix.lower() == ".txt":
            return FrameLabels(read_yolo(claim.path, *self._yolo_forms[claim.path.parent]))
        labels = read_voc_frame(claim.path, is_difficult)
        return labels if self._catalogue.states_sizes else FrameLabels(labels.boxes)

    def _band_named(self, claim: _Claim, frame: FrameFiles) -> Band | None:
        """The band whose file the labels are named after, or lie with, where that tells the two apart."""
        if not (frame.rgb and frame.thermal):
            return None
        bands: dict[Band, Path] = {"thermal": frame.thermal, "rgb": frame.rgb}
        *folders, name = claim.entry.replace("\\", "/").split("/")
        for fits in (
            lambda band, file: frame_name(name) == file.stem,
            lambda band, file: name == file.name,
            lambda band, file: band in map(band_of, [*self._files.folders_of(claim.path), *folders]),
            lambda band, file: role_of(self._files.folders_of(file)) in PICTURE_FOLDERS,
        ):
            if len(fitting := [band for band, file in bands.items() if fits(band, file)]) == 1:
                return fitting[0]
        return None

    def _best_placed(self, paths: Sequence[Path]) -> list[Path]:
        """Those that lie where labels belong, if any do. So a folder of backups does not count."""

        def in_place(path: Path) -> bool:
            named = path not in self._files.tables or self._files.is_named_as_labels(path) or split_named_in(path.stem)
            return bool(named) and dirname(without_bands(name_below(self._files.root, path))) in self._folders

        placed = dict.fromkeys(filter(in_place, paths)) or dict.fromkeys(paths)
        self._unused += [path for path in paths if path not in placed]
        return list(placed)

    def _claims(self, paths: Iterable[Path], taken: Mapping[str, object] | None = None) -> dict[str, list[_Claim]]:
        """Of files that each label the frame that they are named after."""
        found: dict[str, list[_Claim]] = {}
        for path in paths:
            entry = name_below(self._files.root, path)
            if (key := self.index.find(entry)) is None:
                self._orphan(without_bands(entry), path.parent)
            elif taken and key in taken:
                self._unused.append(path)
            else:
                found.setdefault(key, []).append(_Claim(path, entry))
        return found

    def _read_tables(self, paths: Sequence[Path]) -> dict[str, list[_Claim]]:
        found: dict[str, list[_Claim]] = {}
        # A split's file comes first, since its ids are those that results for that split use.
        for path in sorted(paths, key=lambda path: not split_named_in(path.stem)):
            labelling, split = self._files.tables[path](path), split_named_in(path.stem)
            self._catalogue.name_box_classes(labelling.classes)
            indexes = self._indexes_for(path)
            for entry, labels in labelling.frames.items():
                if key := next(filter(None, (index.find(entry) for index in indexes)), None):
                    found.setdefault(key, []).append(_Claim(path, entry, labels))
                    if split:
                        self.lists.setdefault(split, []).append(key)
                else:
                    self._orphan(entry, path)
            if shapes := Counter(labelling.passed_over):
                counts = ", ".join(f"{count} {kind}" for kind, count in shapes.items())
                self._catalogue.notes.append(f"{path.name} also holds shapes that are not used: {counts}.")
        return found

    def _indexes_for(self, table: Path) -> list[NameIndex]:
        """A file in a split's folder means that folder's frames, and one named after a split means them first."""

        def within(folder: str) -> NameIndex:
            own = ((key, spelling) for key, spelling in self._spellings if key.startswith(f"{folder}/"))
            return NameIndex((key, spelling.removeprefix(f"{folder}/")) for key, spelling in own)

        if (folder := dirname(without_bands(name_below(self._files.root, table)))) and folder in self._folders:
            return [within(folder)]
        split = split_named_in(table.stem)
        return [*(within(f) for f in sorted(self._folders) if split and split_named_in(f) == split), self.index]

    def _orphan(self, entry: str, source: Path) -> None:
        self._catalogue.leave_out(
            entry, f"{source} has labels for it, but no single frame has that name. Rename or remove them."
        )

    def _lists_over(self, path: Path, *names: str) -> list[Path]:
        """The class lists of these names in the folders that hold `path`, or in a folder of boxes beside those."""

        def home(listing: Path) -> Path:
            beside = listing.parent != self._files.root and listing.parent.name.lower() in BOX_FOLDERS
            return listing.parent.parent if beside else listing.parent

        named = (listing for listing in self._files.class_lists if listing.name.lower() in names)
        return [listing for listing in named if path.is_relative_to(home(listing))]

    def _yolo_form(self, path: Path) -> tuple[tuple[str, ...], int]:
        """The classes, and the number of values of keypoints, of the YOLO files beside this one."""
        catalogue, lists = self._catalogue, self._lists_over(path, *BOX_CLASS_FILES)
        if catalogue.own_yaml and catalogue.description.names:
            lists = [catalogue.own_yaml]
        if not (classes := agreed_classes(lists)):
            raise MosaicError(
                f"the labels in {path.parent} number their classes, and nothing names them. "
                f"Write {self._files.root / 'classes.txt'} with one name a line, in the order of the numbers."
            )
        catalogue.name_box_classes(classes)
        described = (read_data_yaml(listing) for listing in lists if listing.suffix.lower() in YAML_SUFFIXES)
        return classes, max((each.keypoint_values for each in described), default=0)

    def _read_masks(self) -> dict[str, list[_Claim]]:
        catalogue, placed = self._catalogue, self._best_placed(self._files.masks)
        found: dict[str, list[_Claim]] = {}
        for role in MASK_FOLDERS:
            found |= self._claims((path for path in placed if role_of(self._files.folders_of(path)) == role), found)
        named = {self._mask_classes(path) for path in {c[0].path.parent: c[0].path for c in found.values()}.values()}
        if len(named) > 1:
            raise MosaicError(f"the splits of {catalogue.root} differ in {MASK_CLASS_FILE}. Give them one list.")
        if named == {()}:
            unnamed = (
                f"nothing names the classes of the masks in {placed[0].parent}. Write {MASK_CLASS_FILE} beside "
                "that folder, with one name a line from id 0, or call the folder GT if they mark salient objects."
            )
            if not (self._tables or self._voc or self._yolo):
                raise MosaicError(unnamed)
            catalogue.notes.append(f"Only the boxes are used, since {unnamed}")
            return {}
        catalogue.mask_classes = next(iter(named), catalogue.mask_classes)
        return found

    def _mask_classes(self, mask: Path) -> tuple[str, ...]:
        catalogue = self._catalogue
        if classes := agreed_classes(self._lists_over(mask, MASK_CLASS_FILE)) or catalogue.mask_classes:
            return classes
        if maps := self._lists_over(mask, LABEL_MAP):
            colours = read_label_map(maps[0])
            catalogue.mask_colours = tuple(colours.values())
            return tuple(colours)
        return () if self._yolo else agreed_classes(self._lists_over(mask, "classes.txt"))

    def _report_the_rest(self) -> None:
        catalogue, unread = self._catalogue, self._files.unread
        if unread and not self._files.labels:
            catalogue.leave_out(unread[0].name, str(unreadable(unread)))
            return
        for paths, cause in ((self._unused, "other labels come first"), (unread, "their form is not known")):
            if paths:
                example = paths[0].relative_to(self._files.root)
                catalogue.notes.append(f"{len(paths)} label file(s), such as {example}, are not used: {cause}.")


def unreadable(paths: Sequence[Path]) -> MosaicError:
    return MosaicError(
        f"{paths[0]} seems to hold labels, in a form that is not read. "
        "Export them as COCO, YOLO or Pascal VOC, or masks as PNG."
    )
