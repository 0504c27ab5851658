"""The files that a path or a glob takes in. Each is a frame, or else is named with the reason why not."""

from __future__ import annotations

import glob
import os
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import takewhile
from pathlib import Path

from mosaic_ir.errors import MosaicError, Problem
from mosaic_ir.formats.kinds import IMAGE_SUFFIXES, VIDEO_SUFFIXES, kind_of, read_head, refusal
from mosaic_ir.formats.ledger import written_files
from mosaic_ir.formats.matrix import MATRIX_SUFFIXES, looks_like_matrix
from mosaic_ir.formats.writing import STATE

Named = dict[Path, str]  # each file with its path below the input folder, without the suffix

_VIDEOS = VIDEO_SUFFIXES | {".seq", ".csq"}
_STILLS = IMAGE_SUFFIXES | {".fff"}
_SIDE_FILES = {"__MACOSX", "@eaDir", "$RECYCLE.BIN", "Thumbs.db", "desktop.ini"}
# Labels and logs are not worth opening. The last four are a camera's previews of files that lie beside them.
_NO_FRAMES = {".txt", ".xml", ".json", ".yaml", ".srt", ".xlsx", ".thm", ".scr", ".lrf", ".lrv"}


@dataclass(frozen=True)
class Found:
    frames: Named
    unread: list[Problem] = field(default_factory=list)  # pictures of a kind that is not read
    notes: list[str] = field(default_factory=list)  # on all else that was passed over


def is_video(path: Path) -> bool:
    suffix = path.suffix.lower()
    if suffix in _VIDEOS or suffix in _STILLS:
        return suffix in _VIDEOS
    with suppress(MosaicError):
        return kind_of(read_head(path), suffix) == "video"
    return False


def list_files(folder: Path, suffixes: Collection[str] = IMAGE_SUFFIXES | VIDEO_SUFFIXES) -> list[Path]:
    """In and below a folder, sorted, without hidden files, side files and the results of earlier runs."""
    results = _Results(folder)
    return sorted(path for path in _walk(folder) if path.suffix.lower() in suffixes and path not in results)


def expand(given: str | Path, own_results: bool = True) -> Found:
    """Without `own_results`, what runs wrote into the named folder itself is used only if it holds no other frames."""
    root = Path(given)
    if root.is_file():
        return Found({root: root.stem})
    if root.is_dir():
        files = sorted(_walk(root))
    elif glob.has_magic(str(given)):
        root, files = _globbed(os.path.expanduser(given))  # noqa: PTH111 (Path's raises for an unknown user)
    else:
        raise MosaicError(f"{given} does not exist. Check the path.")
    asked_for = Path(given).suffix.lower()
    found = _sorted_out(files, root, _Results(root), asked_for)
    if not own_results and root == Path(given) and (written := written_files(root)):
        without = _sorted_out(files, root, _Results(root, written), asked_for)
        found = without if without.frames else found
    if not found.frames:
        if found.unread:
            raise MosaicError(f"{given} holds nothing that is read. {found.unread[0].name}: {found.unread[0].reason}")
        raise MosaicError(" ".join([f"{given} holds no pictures or videos.", *found.notes, "Check the path."]))
    return found


def _sorted_out(files: list[Path], root: Path, results: _Results, asked_for: str) -> Found:
    found = Found({})
    earlier, unread, others = [], {}, []
    for file in files:
        suffix = file.suffix.lower()
        try:
            if file in results:
                earlier.append(file)
            elif suffix in _STILLS or suffix in _VIDEOS or _holds_frames(file, suffix == asked_for):
                found.frames[file] = file.relative_to(root).with_suffix("").as_posix()
            else:
                others.append(file)
        except MosaicError as error:
            unread[file] = str(error).replace(str(file), "it", 1)
    stems = {file.with_suffix("") for file in found.frames} if unread else set()
    for file, reason in unread.items():
        if file.with_suffix("") in stems:  # a raw photo beside its JPEG
            others.append(file)
        else:
            found.unread.append(Problem(str(file), reason))
    if earlier:
        found.notes.append(f"{len(earlier)} result(s) of earlier runs were passed over, such as {earlier[0]}.")
    if others:
        found.notes.append(f"{len(others)} other file(s) were passed over: {some_of(others)}.")
    return found


def some_of(files: Collection[Path], most: int = 8) -> str:
    """Their names or, of many, one for each folder and suffix."""
    kinds = {(file.parent, file.suffix.lower()): file for file in sorted(files, reverse=True)}
    named = sorted(files if len(files) <= most else kinds.values())[:most]
    return ", ".join(map(str, named)) + f" and {len(files) - len(named)} more" * (len(named) < len(files))


def _holds_frames(file: Path, asked_for: bool) -> bool:
    """By its content. Raises for a picture that is not read."""
    suffix = file.suffix.lower()
    if (suffix in _NO_FRAMES and not asked_for) or not file.is_file():
        return False
    kind = kind_of(read_head(file), suffix)
    if kind == "unread" and (refused := refusal(file, "picture")):
        raise refused
    if kind == "text":
        return (asked_for or suffix in MATRIX_SUFFIXES) and looks_like_matrix(file)
    return kind != "other"


def _walk(folder: Path) -> Iterator[Path]:
    seen = {folder.resolve()}
    for parent, folders, names in os.walk(folder, onerror=_refuse_unreadable, followlinks=True):
        below = {name: Path(parent, name).resolve() for name in sorted(folders) if not _is_side_file(name)}
        folders[:] = [name for name, path in below.items() if path not in seen]
        seen.update(below.values())
        yield from (Path(parent, name) for name in names if not _is_side_file(name))


def _globbed(pattern: str) -> tuple[Path, list[Path]]:
    """The folder that the pattern spells out, so that no file's name depends on what else matches, and the files."""
    root = Path(*takewhile(lambda part: not glob.has_magic(part), Path(pattern).parts))
    return root, [hit for hit in map(Path, sorted(glob.glob(pattern, recursive=True))) if hit.is_file()]  # noqa: PTH207


class _Results:
    """The files that runs wrote into the folders below a root, and any `own` of the root itself."""

    def __init__(self, root: Path, own: set[Path] | None = None) -> None:
        self._written: dict[Path, list[set[Path]]] = {root: [own] if own else []}  # by each run that holds the folder

    def __contains__(self, file: Path) -> bool:
        # Release 0.1 marked a panorama's folder, but kept no list of its files.
        return any(file in written or not written for written in self._runs(file.parent))

    def _runs(self, folder: Path) -> list[set[Path]]:
        if folder not in self._written:
            above = self._runs(folder.parent) if folder.parent != folder else []
            written = written_files(folder) if (folder / STATE).is_dir() else None
            listed = written is not None and (written or (folder / "index.html").exists())
            self._written[folder] = [*above, written or set()] if listed else above
        return self._written[folder]


def _is_side_file(name: str) -> bool:
    return name.startswith(".") or name in _SIDE_FILES


def _refuse_unreadable(error: OSError) -> None:
    raise MosaicError(f"cannot list {error.filename}: {error.strerror}. Make it readable, or give a folder inside it.")
