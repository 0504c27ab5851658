"""Files that are written whole or not at all, and never over an input or an earlier result."""

from __future__ import annotations

import errno
import os
import secrets
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Protocol

from mosaic_ir.errors import MosaicError

STATE = ".mosaic"  # the folder inside a result that holds its bookkeeping
DRAFTS = ".*.[0-9]*.partial*"  # a glob for what `whole_file` leaves when its process is killed


class NameTooLong(MosaicError):
    """Unlike a full disk, this stops only one file from being written."""


class Keeper(Protocol):
    """Is told of every file that is written below the folder that it keeps."""

    def begin(self) -> None: ...

    def admit(self, path: Path, draft: Path) -> object: ...

    def adopt(self, path: Path) -> None: ...


KEEPERS: dict[Path, Keeper] = {}  # of the output folders that this process holds, by their absolute paths


def keeper_of(path: Path) -> Keeper | None:
    return next(filter(None, map(KEEPERS.get, path.absolute().parents)), None)


@contextmanager
def whole_file(path: Path) -> Iterator[Path]:
    """Yield a hidden path to write to, which takes the place of `path` once the block has succeeded."""
    draft = path.with_name(f".{path.stem[:24]}.{secrets.randbits(48)}.partial{path.suffix}")
    keeper = keeper_of(path)
    try:
        if keeper:
            keeper.begin()
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            yield draft
            sync(draft)  # or a power cut could leave the name without its content
            if keeper:
                keeper.admit(path, draft)
            draft.replace(path)
            sync(path.parent)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise cannot_write(path, error) from error


def write_bytes(path: Path, data: bytes) -> None:
    with whole_file(path) as draft:
        draft.write_bytes(data)


def cannot_write(path: Path, error: OSError) -> MosaicError:
    if error.errno == errno.ENAMETOOLONG:
        return NameTooLong(f"cannot write {path}: the name is too long for this disk. Shorten it.")
    way_out = "Make room, or choose" if error.errno in (errno.ENOSPC, errno.EDQUOT) else "Choose"
    return MosaicError(f"cannot write {path}: {error.strerror or error}. {way_out} another folder.")


def sync(path: Path) -> None:
    """Force a file, or the names in a folder, to the disk."""
    if not path.is_dir():
        with path.open("rb+") as file:
            os.fsync(file.fileno())
        return
    with suppress(OSError):  # Windows and some network shares cannot do it for a folder
        folder = os.open(path, os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)


def check_output(out: Path, inputs: Iterable[str | Path] = (), overwrite: bool = False) -> None:
    """Make sure that `out`, a folder or a single file, may be written. Nothing is created or removed."""
    target = out.resolve()
    for path in map(Path, inputs):
        if path.resolve().is_relative_to(target) or (path.parent.resolve() / path.name).is_relative_to(target):
            raise MosaicError(f"{out} holds the input {path}, which results could replace. Choose another -o.")
    taken = target.is_file() or (target.is_dir() and any(not entry.name.startswith(".") for entry in target.iterdir()))
    if taken and not overwrite:
        raise MosaicError(f"{out} holds an earlier result or other files. Choose another -o, or add --overwrite.")
    nearest = next(folder for folder in (target, *target.parents) if folder.exists())
    if not os.access(nearest, os.W_OK) or (nearest != target and not nearest.is_dir()):
        raise MosaicError(f"cannot write {out}: {nearest} is no folder that may be written. Choose another -o.")
