"""Finding a data set's folders, files and lists."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from pathlib import Path

from mosaic_ir.errors import MosaicError

IMAGES = (".jpg", ".jpeg", ".png", ".tif", ".tiff", ".bmp", ".webp")


def is_hidden(path: Path) -> bool:
    return path.name.startswith((".", "__MACOSX"))


def subfolders(folder: Path) -> list[Path]:
    return sorted(path for path in folder.iterdir() if not is_hidden(path) and path.is_dir())


def child(folder: Path, *names: str) -> Path | None:
    """The entry of `folder` that has the first of these names, in any case."""
    entries = {path.name.lower(): path for path in folder.iterdir()} if folder.is_dir() else {}
    return next((entries[name.lower()] for name in names if name.lower() in entries), None)


def files_by_name(folder: Path | None, suffixes: Collection[str]) -> dict[str, Path]:
    """The files below a folder, by their relative path without its suffix. Names stay text: 01 is not 1."""
    found: dict[str, Path] = {}
    for name, path in _walk(folder, "") if folder and folder.is_dir() else ():
        if path.suffix.lower() in suffixes and found.setdefault(name, path) != path:
            raise MosaicError(f"{found[name]} and {path.name} claim the same frame. Move one of them away.")
    return found


def _walk(folder: Path, prefix: str) -> Iterable[tuple[str, Path]]:
    for path in sorted(folder.iterdir(), key=str):
        if is_hidden(path):
            continue
        if not path.is_dir():
            yield prefix + path.stem, path
        elif not (path.is_symlink() and folder.resolve().is_relative_to(path.resolve())):
            yield from _walk(path, f"{prefix}{path.name}/")


def read_text(path: Path) -> str:
    try:
        return path.read_text("utf-8-sig")
    except UnicodeDecodeError as error:
        raise MosaicError(f"{path} is not UTF-8 text. Save it again as UTF-8.") from error
    except OSError as error:
        raise MosaicError(f"cannot read {path}: {error.strerror}.") from error


def read_lines(path: Path) -> list[str]:
    """The entries of a list file, without blank lines and # comments."""
    return [line for line in map(str.strip, read_text(path).splitlines()) if line and not line.startswith("#")]


def frame_name(entry: str) -> str:
    """A frame's name from the way a list or an annotation spells it: any slashes, with or without a suffix."""
    entry = entry.replace("\\", "/")
    stem, _, suffix = entry.rpartition(".")
    return stem if f".{suffix.lower()}" in IMAGES else entry


class NameIndex:
    """Finds the frame that a path means, though either may have more leading folders than the other."""

    def __init__(self, names: Iterable[str]) -> None:
        self._by_ending: dict[str, list[str]] = {}
        for name in names:
            for ending in _endings(name):
                self._by_ending.setdefault(ending, []).append(name)

    def find(self, entry: str) -> str | None:
        """None where no frame fits, or more than one."""
        endings = _endings(frame_name(entry))
        for ending in endings:
            names = self._by_ending.get(ending, [])
            if ending in names:
                return ending
            if names:
                return names[0] if len(names) == 1 and ending == endings[0] else None
        return None


def _endings(name: str) -> list[str]:
    parts = name.split("/")
    return ["/".join(parts[start:]) for start in range(len(parts))]
