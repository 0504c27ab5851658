"""A folder that `mosaic label` wrote, and a labelling tool's export of it: the labels, on the measured frames."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from mosaic_ir.datasets.catalogue import Catalogue
from mosaic_ir.datasets.frame import FrameFiles
from mosaic_ir.datasets.label_files import LabelFiles, files_below, sort_label_files
from mosaic_ir.datasets.labels import Labels
from mosaic_ir.datasets.layouts import pairs
from mosaic_ir.datasets.listing import subfolders
from mosaic_ir.datasets.sample import Dataset
from mosaic_ir.errors import MosaicError
from mosaic_ir.formats.labels.draft import DRAFT, MARK, TOOLS, Draft, digest_of, read_draft
from mosaic_ir.sources.listing import list_files

LAYOUT = "mosaic label"
_OWN_FOLDERS = ("vi", "ir", "report", TOOLS)


def recognise(root: Path) -> bool:
    return (root / DRAFT).is_file()


def holds_corrections(root: Path) -> bool:
    if not recognise(root):
        return False
    below, _, untouched = _files(root, read_draft(root))
    return bool(_archives(root)) or not untouched.issuperset(sort_label_files(root, below).labels)


def read(root: Path) -> Dataset:
    """The labels may be as they were written, edited in place, or an export that was unpacked anywhere inside."""
    draft = read_draft(root)
    below, written, untouched = _files(root, draft)
    files = sort_label_files(root, below)
    exported = not written.issuperset(files.labels)
    if exported:
        own_pictures = {root / "images" / f"{frame.name}.jpg" for frame in draft.frames}
        files = sort_label_files(root, paths := [path for path in below if path not in untouched])
        files.class_lists = files.class_lists or sort_label_files(root, untouched).class_lists
        marks = marks_in(path for path in paths if path not in own_pictures)
    else:
        files.class_lists = [path for path in files.class_lists if path not in untouched] or files.class_lists
        marks = marks_in(files.labels)
    catalogue = Catalogue(root, LAYOUT)
    if untouched.issuperset(files.labels):
        if archives := _archives(root):
            raise MosaicError(f"{archives[0]} is still packed, so no correction can be read. Unpack it, or remove it.")
        uncorrected = f"The labels are model-labelled ({draft.labelled_by}), and none has been corrected."
        catalogue.notes.append(uncorrected if draft.labelled_by else "No frame has been labelled yet.")
    return _dataset(catalogue, files, {root: draft}, marks)


def read_export(files: LabelFiles, marks: set[str]) -> Dataset:
    """An export that lies outside the folder that it was made from, which is then looked for nearby."""
    drafts = {folder: read_draft(folder) for folder in dict.fromkeys(_nearby(files.root)) if recognise(folder)}
    drafts = {folder: draft for folder, draft in drafts.items() if any(_mark(f.name) in marks for f in draft.frames)}
    if not drafts:
        raise MosaicError(
            f"{files.root} labels pictures that `mosaic label` made, and the measured frames are in the folder that it "
            "wrote. Move the export into that folder, or beside it."
        )
    catalogue = Catalogue(files.root, LAYOUT, notes=[f"The frames are those of {', '.join(f.name for f in drafts)}."])
    return _dataset(catalogue, files, drafts, marks)


def marks_in(paths: Iterable[Path]) -> set[str]:
    """Of the frames that these files are named after, or that they list."""
    marks = set()
    for path in paths:
        if named := MARK.findall(path.name):
            marks.update(named)
        elif path.suffix.lower() in (".json", ".txt", ".xml") and path.parent.name.lower() != "labels":
            marks.update(MARK.findall(path.read_bytes().decode("latin-1")))
    return marks


def _dataset(catalogue: Catalogue, files: LabelFiles, drafts: Mapping[Path, Draft], marks: set[str]) -> Dataset:
    """The splits are those that `mosaic label` chose, whatever the tool calls them."""
    frames, splits = {}, {}
    for folder, draft in drafts.items():
        for frame in draft.frames:
            rgb, thermal = (folder / path if path else None for path in (frame.rgb, frame.thermal))
            key = _mark(frame.name)
            frames[key], splits[key] = FrameFiles(frame.name, rgb, thermal, night=frame.night), frame.split
    labels = Labels(catalogue, files, [(key, key) for key in frames], anywhere=True)
    labelled = pairs.attach_all(catalogue, labels, ((key, frame) for key, frame in frames.items() if key in marks))
    for key, found in labelled.items():
        catalogue.add(splits[key], found)
    if absent := len(frames.keys() - marks):
        catalogue.notes.append(f"{absent} of the {len(frames)} frames are not in the export, and are not used.")
    return catalogue.dataset()


def _files(root: Path, draft: Draft) -> tuple[list[Path], set[Path], set[Path]]:
    """Those that may hold labels, those of them that `mosaic label` wrote, and those that are still as written."""
    names = {path: path.relative_to(root) for path in files_below(root)}
    digests = {path: draft.digests.get(name.as_posix()) for path, name in names.items() if _may_hold_labels(name)}
    written = {path for path, digest in digests.items() if digest}
    return list(digests), written, {path for path in written if digest_of(path) == digests[path]}


def _archives(root: Path) -> list[Path]:
    return [path for path in list_files(root, {".zip"}) if _may_hold_labels(path.relative_to(root))]


def _mark(name: str) -> str:
    return name.rpartition("_")[2]


def _may_hold_labels(name: Path) -> bool:
    top = name.parts[0]
    return top not in (*_OWN_FOLDERS, DRAFT) and not top.startswith("replaced")


def _nearby(export: Path) -> Iterator[Path]:
    export = export.resolve()
    for folder in (export, *export.parents[:2], Path.cwd()):
        yield folder
        with suppress(OSError):
            yield from subfolders(folder)
