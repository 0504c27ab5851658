"""Files that are written whole or not at all."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from mosaic_ir.errors import MosaicError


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
