"""One module for each layout, with `recognise(root)` and `read(root)`."""

from __future__ import annotations

from pathlib import Path

from mosaic_ir.datasets.layouts import corrected, exports, flir, kaist, llvip, m3fd, mfnet, msrs, pairs, vt
from mosaic_ir.datasets.listing import child, is_hidden
from mosaic_ir.datasets.names import band_of, role_of
from mosaic_ir.datasets.sample import Dataset
from mosaic_ir.datasets.splits import is_split_name
from mosaic_ir.errors import MosaicError
from mosaic_ir.formats.labels.class_lists import BOX_CLASS_FILES, DATA_YAMLS
from mosaic_ir.formats.labels.data_yaml import YAML_SUFFIXES, read_data_yaml
from mosaic_ir.formats.writing import STATE

LAYOUTS = (corrected, flir, kaist, mfnet, llvip, msrs, m3fd, vt)  # the most particular first


def is_dataset(path: Path) -> bool:
    """Whether a folder holds labels, which must then be read or refused, or a file describes such a folder."""
    if not path.is_dir():
        return _is_yaml(path)
    if (path / STATE).is_dir() and not corrected.recognise(path) and not pairs.recognise(path):
        return False  # what a model found is no label
    return corrected.recognise(path) or kaist.recognise(path) or exports.recognise(path)


def open_dataset(root: Path | str) -> Dataset:
    """List the frames of a folder, or of the one that a data.yaml describes, and read the boxes."""
    root, own_yaml = _locate(Path(root))
    for layout in LAYOUTS:
        if not own_yaml and layout.recognise(root):
            return layout.read(root)
    return (pairs if pairs.recognise(root) else exports).read(root, own_yaml)


def _locate(path: Path) -> tuple[Path, Path | None]:
    """The data set's folder, and the file that describes it, unless that is its data.yaml."""
    if _is_yaml(path):
        # Ultralytics counts `path` from a folder called datasets, and exports often leave it stale.
        named = read_data_yaml(path).path
        places = (path.parent / start / named for start in (".", "datasets", "../datasets"))
        root = path.parent if Path(named).name in ("", "..") else next(filter(Path.is_dir, places), path.parent)
        return root, None if path == child(root, *DATA_YAMLS) else path
    if not path.is_dir():
        raise MosaicError(f"{path} is not a folder. Give the folder of a data set, unpacked, or its data.yaml.")
    entries = [entry for entry in path.iterdir() if not is_hidden(entry)]
    if len(entries) == 1 and entries[0].is_dir() and _wraps(entries[0].name):
        return _locate(entries[0])
    yamls = [entry for entry in entries if _is_yaml(entry) and b"names" in entry.read_bytes()]
    return path, yamls[0] if len(yamls) == 1 and not child(path, *BOX_CLASS_FILES, *DATA_YAMLS) else None


def _wraps(name: str) -> bool:
    """Whether a lone folder of this name is only what the archive unpacked into."""
    return not (role_of([name]) or band_of(name) or is_split_name(name))


def _is_yaml(path: Path) -> bool:
    return path.suffix.lower() in YAML_SUFFIXES and path.is_file()
