"""What labelling tools export: pictures in images/, in JPEGImages/ or beside their labels, with no band named."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from mosaic_ir.datasets.catalogue import BANDS, Catalogue
from mosaic_ir.datasets.frame import FrameFiles
from mosaic_ir.datasets.label_files import LabelFiles, files_below, sort_label_files
from mosaic_ir.datasets.labels import unreadable
from mosaic_ir.datasets.layouts import corrected, pairs
from mosaic_ir.datasets.names import PICTURE_FOLDERS, role_of
from mosaic_ir.datasets.pair_reader import COLOUR_BAR
from mosaic_ir.datasets.sample import Dataset
from mosaic_ir.errors import MosaicError
from mosaic_ir.formats.bands import read_together
from mosaic_ir.formats.labels.coco import read_coco
from mosaic_ir.formats.labels.cvat import read_cvat
from mosaic_ir.formats.labels.data_yaml import Band
from mosaic_ir.sources.pairing import Listing, find_pairs
from mosaic_ir.sources.source import spread

SAMPLED = 9  # pictures that the band is judged by
LEAST_THERMAL = 0.75  # of those. A grey picture reads well enough as visible, but a photo is no thermal frame


def recognise(root: Path) -> bool:
    files = sort_label_files(root, paths := files_below(root))
    return bool(files.labels or (files.unread and any(pairs.is_picture(root, path) for path in paths)))


def read(root: Path, own_yaml: Path | None = None) -> Dataset:
    paths = files_below(root)
    files = sort_label_files(root, paths)
    if not files.labels:
        raise unreadable(files.unread) if files.unread else _unknown(root)
    catalogue = Catalogue(root, _form(files), own_yaml=own_yaml)
    if not catalogue.description.band and (marks := corrected.marks_in(paths)):
        return corrected.read_export(files, marks)
    if not (pictures := {path for path in paths if pairs.is_picture(root, path) and path.name != COLOUR_BAR}):
        raise MosaicError(
            f"{root} holds labels but no pictures. Export it with its images, or copy them to {root / 'images'}."
        )
    listing = _in_picture_folders(files, find_pairs(root, None, None))
    frames = _with_bands(catalogue, pairs.frames_of(listing, root))
    orphans = pairs.orphans_of(listing, root)
    if others := pictures.difference(*(f.files for f in frames.values()), (Path(each.name) for each in orphans)):
        example = min(others).relative_to(root)
        catalogue.notes.append(f"{len(others)} picture(s) in other folders are not used, such as {example}.")
    pairs.label_frames(catalogue, frames, orphans, files)
    return catalogue.dataset()


def _unknown(root: Path) -> MosaicError:
    return MosaicError(
        f"{root} has no known layout, and holds no labels. Put the frames in vi/ and ir/ and their labels in labels/ "
        "or masks/, or give what a labelling tool exported."
    )


def _form(files: LabelFiles) -> str:
    if files.tables:
        reader = next(iter(files.tables.values()))
        return "COCO" if reader is read_coco else "CVAT" if reader is read_cvat else "Label Studio"
    return "VOC" if files.voc else "YOLO" if files.yolo else "pictures"


def _in_picture_folders(files: LabelFiles, listing: Listing) -> Listing:
    """Where some folder is named for pictures, those elsewhere are previews and the like."""
    inside = [match for match in listing.matches if role_of(files.folders_of(match.files[0])) in PICTURE_FOLDERS]
    return replace(listing, matches=[match for match in inside or listing.matches if match.file_name != COLOUR_BAR])


def _with_bands(catalogue: Catalogue, frames: Mapping[str, FrameFiles]) -> dict[str, FrameFiles]:
    """All lone pictures are taken for one band, so that a grey photo among colour ones stays a photo."""
    lone = {key: frame.files[0] for key, frame in frames.items() if len(frame.files) == 1}
    if not lone:
        return dict(frames)
    said = catalogue.description
    if (band := said.band) is None:
        in_palette = said.palette or (catalogue.root / COLOUR_BAR).is_file()
        band = "thermal" if in_palette or all(frames[key].thermal for key in lone) else _band_of(list(lone.values()))
        catalogue.note_guess(f"The pictures were taken for {BANDS[band]} frames.", band)
    bands = {key: (None, path) if band == "thermal" else (path, None) for key, path in lone.items()}
    return dict(frames) | {key: FrameFiles(frames[key].name, *files) for key, files in bands.items()}


def _band_of(pictures: list[Path]) -> Band:
    thermal = []
    for index in spread(len(pictures), SAMPLED):
        with suppress(MosaicError):  # it is named when it is loaded
            thermal.append(read_together(pictures[index]).thermal is not None)
    return "thermal" if sum(thermal) > LEAST_THERMAL * len(thermal) else "rgb"
