"""Text files, as labels and lists are kept."""

from __future__ import annotations

from pathlib import Path
from typing import TypeVar

from pydantic import TypeAdapter, ValidationError

from mosaic_ir.errors import MosaicError

Content = TypeVar("Content")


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


def read_json(path: Path, shape: type[Content], maker: str) -> Content:
    try:
        return TypeAdapter(shape).validate_json(read_text(path))
    except ValidationError as error:
        first = error.errors()[0]
        where = ".".join(map(str, first["loc"])) or "the file"
        raise MosaicError(f"{path} is not in {maker}'s form ({where}: {first['msg']}). Export it again.") from error
