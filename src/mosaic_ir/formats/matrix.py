"""A frame as a table of temperatures, as the cameras' own programs export it."""

from __future__ import annotations

import csv
import re
from collections import Counter
from contextlib import suppress
from functools import lru_cache
from itertools import groupby
from pathlib import Path

import numpy as np

from mosaic_ir.errors import MosaicError
from mosaic_ir.formats.images import read_file
from mosaic_ir.formats.raster import Raster, unit_named
from mosaic_ir.formats.tables import Row, split_rows, text_of, to_number
from mosaic_ir.limits import MAX_TABLE_BYTES

MATRIX_SUFFIXES = frozenset({".csv", ".tsv", ".asc"})
MIN_SIDE = 8  # of the smallest sensors; a narrower table is a list of something else
_GLIMPSE_BYTES = 1 << 18
_FRAME_LABEL = re.compile(r"[^\W\d_]+ ?\d+:?")  # FLIR Tools starts each frame's first row with "Frame 1"
# Such as >150 too, so that its row is refused, and not taken for a title.
_STARTS_AS_NUMBER = re.compile(r"(?i)\W{0,3}(\d|nan$|inf$)")
_UNIT_IN_TEXT = re.compile(
    r"(?i)[°º\ufffd] ?([CF])\b|[(\[](?:deg ?)?([CFK])[)\]]|units?\W+([CFK])$"
    r"|(℃|℉|\b(?:celsius|fahrenheit|kelvin|counts)\b)"
)
_GAPS = frozenset({"", "-", "na", "n/a", "#n/a", "#nv", "null", "none"})
_UNIT_IN_CELL = re.compile(r"(?<=\d) ?([°º\ufffd]? ?[CFK℃℉]|[°º\ufffd])$")


def looks_like_matrix(path: Path) -> bool:
    """Whether a table in a folder is a frame, and not a log or a list."""
    with suppress(OSError, MosaicError, csv.Error), path.open("rb") as file:
        return bool(_frames(split_rows(b"".join(file.readlines(_GLIMPSE_BYTES))), path)[0])
    return False


def count_matrices(path: Path) -> int:
    labels = re.findall(r'(?m)^"?[A-Za-z]+ ?\d+:?"?[\t;,\r\n]', text_of(read_file(path)))
    return len(_read(path)[0]) if len(labels) > 1 else 1  # most need no parsing to tell


def read_matrix(path: Path, number: int = 0) -> Raster:
    frames, unit = _read(path)
    values, in_cells = _values(frames[number], path)
    return Raster(values, None, in_cells or unit)


def _read(path: Path) -> tuple[list[list[Row]], str | None]:
    state = path.stat()
    if state.st_size > MAX_TABLE_BYTES:
        raise MosaicError(f"{path} is over the limit of {MAX_TABLE_BYTES >> 20} MB for a table. Export it as TIFF.")
    return _parsed(path, state.st_size, state.st_mtime_ns)


@lru_cache(1)
def _parsed(path: Path, *_state: int) -> tuple[list[list[Row]], str | None]:
    try:
        return _frames(split_rows(read_file(path)), path)
    except csv.Error as error:
        raise MosaicError(f"{path} is no table ({error}). Save it as CSV in UTF-8.") from error


def _frames(rows: list[Row], path: Path) -> tuple[list[list[Row]], str | None]:
    """Each frame's rows, and the unit that the lines around them state."""
    runs = [(numeric, list(run)) for numeric, run in groupby(rows, _is_numeric)]
    blocks = [run for numeric, run in runs if numeric]
    if sum(map(len, blocks)) < MIN_SIDE:
        raise MosaicError(
            f"{path} is no picture, nor a table of at least {MIN_SIDE}x{MIN_SIDE} temperatures. "
            "Save those as CSV in UTF-8, with one cell for each pixel."
        )
    text = [row for numeric, run in runs if not numeric for row in run]
    width = len(blocks[0][0][1])
    for line, cells in text:
        words = [cell for cell in cells if cell and to_number(cell) is None]
        numbered = all(_FRAME_LABEL.fullmatch(word) for word in words[1:])
        if line == blocks[0][0][0] - 1 and len(words) >= width - 1 and not numbered:
            raise MosaicError(f"{path} is a list with named columns, not a frame. Give one cell for each pixel.")
    frames: list[list[Row]] = []
    for block in blocks:
        for row in block:
            if not frames or _FRAME_LABEL.fullmatch(row[1][0]) or (row is block[0] and _is_titled(row, text)):
                frames.append([])
            elif row is block[0]:
                raise MosaicError(f"{path}, line {row[0] - 1}: there is text among the temperatures. Remove it.")
            frames[-1].append(row)
    if len(frames) >= MIN_SIDE and max(map(len, frames)) == 1:  # the labels are those of rows
        frames = [[row for (row,) in frames]]
    return frames, _stated_unit([" ".join(cells) for _, cells in text])


def _is_titled(row: Row, text: list[Row]) -> bool:
    return any(line == row[0] - 1 and _FRAME_LABEL.fullmatch("".join(cells)) for line, cells in text)


def _is_numeric(row: Row) -> bool:
    cells = row[1][1:]
    probes = cells[:: len(cells) // 16 + 1]
    known = sum(cell.lower() in _GAPS or bool(_STARTS_AS_NUMBER.match(cell)) for cell in probes)
    if len(cells) < MIN_SIDE - 1 or 4 * known < 3 * len(probes):
        return False
    # A spreadsheet pads a title with empty cells, so a row that starts with words needs many numbers.
    return to_number(row[1][0]) is not None or sum(map(bool, cells)) >= MIN_SIDE - 1 or not row[1][0]


def _values(rows: list[Row], path: Path) -> tuple[np.ndarray, str | None]:
    """A frame without its row and column numbers, and the unit that its cells carry."""
    width = Counter(len(cells) for _, cells in rows).most_common(1)[0][0]
    while width > 1 and not any(cell for _, cells in rows for cell in cells[width - 1 :]):  # lines end in separators
        width -= 1
    labelled = all(
        to_number(_UNIT_IN_CELL.sub("", cells[0])) is None and cells[0].lower() != "nan" for _, cells in rows
    )
    units: set[str | None] = set()
    table = np.empty((len(rows), width - labelled))
    for values, (line, cells) in zip(table, rows, strict=True):
        if any(cells[width:]) or len(cells) < width:
            raise MosaicError(f"{path}, line {line} has {len(cells)} cells, and most have {width}. Export it again.")
        cells = cells[labelled:width]
        try:
            values[:] = [float(cell.replace(",", ".") or "nan") for cell in cells]
        except ValueError:
            values[:] = [_cell(cell, units, f"{path}, line {line}") for cell in cells]
    table = table[1:] if _is_numbering(table[:2, 1:]) else table
    table = table[:, 1:] if _is_numbering(table.T[:2]) else table
    return table, units.pop() if len(units) == 1 else None


def _cell(cell: str, units: set[str | None], place: str) -> float:
    if cell.lower() in _GAPS:
        return np.nan
    if suffix := _UNIT_IN_CELL.search(cell):
        units.add(unit_named(suffix[0]))
    if (number := to_number(_UNIT_IN_CELL.sub("", cell))) is None:
        raise MosaicError(f"{place}: {cell[:20]!r} is no number. Correct it, or leave the cell empty.")
    return number


def _is_numbering(lines: np.ndarray) -> bool:
    """Whether the first of two rows counts the columns. If the second does too, they are values."""
    counts_up = (np.diff(lines) == 1).all(axis=1)
    return lines.shape[1] >= MIN_SIDE - 1 and lines[0, 0] in (0, 1, 2) and counts_up.tolist() == [True, False]


def _stated_unit(lines: list[str]) -> str | None:
    """Only if the text names one. A setting such as "Reflected: 20 °C" says nothing of the table."""
    wordy = (line.strip() for line in lines if not re.search(r"\d", line))
    found = {unit_named("".join(words)) for line in wordy for words in _UNIT_IN_TEXT.findall(line)}
    return found.pop() if len(found) == 1 else None
