"""Files that are written whole or not at all, and never over an input or an earlier result."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from mosaic_ir.errors import MosaicError

STATE = ".mosaic"  # the folder inside a result that holds its bookkeeping
DRAFTS = ".*.[0-9]*.partial*"  # a glob for what `whole_file` leaves when its process is killed


@contextmanager
def whole_file(path: Path) -> Iterator[Path]:
    """Yield a hidden path to write to, which takes the place of `path` once the block has succeeded."""
    draft = path.with_name(f".{path.stem}.{os.getpid()}.partial{path.suffix}")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            yield draft
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise MosaicError(f"cannot write {path}: {error.strerror}. Make room, or choose another folder.") from error


def write_bytes(path: Path, data: bytes) -> None:
    with whole_file(path) as draft:
        draft.write_bytes(data)


def claim_output(out: Path, inputs: Iterable[str | Path] = (), overwrite: bool = False, resume: bool = False) -> None:
    """Make sure that `out`, a folder or a single file, may be written. Nothing is created or removed."""
    target = out.resolve()
    for path in map(Path, inputs):
        if path.resolve().is_relative_to(target) or (path.parent.resolve() / path.name).is_relative_to(target):
            raise MosaicError(f"{out} holds the input {path}, which results could replace. Choose another -o.")
    taken = target.is_file() or (target.is_dir() and any(not entry.name.startswith(".") for entry in target.iterdir()))
    if taken and not (overwrite or resume):
        raise MosaicError(f"{out} holds an earlier result or other files. Choose another -o, or add --overwrite.")
    nearest = next(folder for folder in (target, *target.parents) if folder.exists())
    if not os.access(nearest, os.W_OK) or (nearest != target and not nearest.is_dir()):
        raise MosaicError(f"cannot write {out}: {nearest} is no folder that may be written. Choose another -o.")
