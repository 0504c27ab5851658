"""Text files, as labels and lists are kept."""

from __future__ import annotations

from pathlib import Path

from mosaic_ir.errors import MosaicError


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
