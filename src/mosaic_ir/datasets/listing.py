"""Finding a data set's folders, files and lists."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from pathlib import Path

from mosaic_ir.errors import MosaicError
from mosaic_ir.formats.labels.class_lists import read_classes
from mosaic_ir.sources.listing import list_files


def is_hidden(path: Path) -> bool:
    return path.name.startswith((".", "__MACOSX"))


def subfolders(folder: Path) -> list[Path]:
    return sorted(path for path in folder.iterdir() if not is_hidden(path) and path.is_dir())


def children(folder: Path, *names: str) -> list[Path]:
    """The entries of `folder` that have these names, in any case, in the order of the names."""
    entries = {path.name.lower(): path for path in folder.iterdir()} if folder.is_dir() else {}
    return [entries[name.lower()] for name in names if name.lower() in entries]


def child(folder: Path, *names: str) -> Path | None:
    return next(iter(children(folder, *names)), None)


def files_by_name(folder: Path, suffixes: Collection[str]) -> dict[str, Path]:
    """The files below a folder, by their relative path without its suffix. Names stay text: 01 is not 1."""
    found: dict[str, Path] = {}
    for path in list_files(folder, suffixes):
        if (first := found.setdefault(name_below(folder, path), path)) != path:
            raise MosaicError(f"{first} and {path.name} claim the same frame. Move one of them away.")
    return found


def name_below(folder: Path, path: Path) -> str:
    return "/".join((*path.parts[len(folder.parts) : -1], path.stem))


def find_classes(folders: Sequence[Path], *files: str) -> tuple[str, ...]:
    """The names in the first of these files in the first folder that has one."""
    path = next(filter(None, (child(folder, *files) for folder in folders)), None)
    return read_classes(path) if path else ()
