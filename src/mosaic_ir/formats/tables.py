"""Tables of numbers, as spreadsheets save them in any country."""

from __future__ import annotations

import codecs
import csv
import re
from collections import Counter

Row = tuple[int, list[str]]  # a line's number, and its cells

UTF16_MARKS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)  # Excel's "Unicode text" starts with one
_THOUSANDS = re.compile(r"[-+]?\d{1,3}(?:([.,])\d{3})(?:\1\d{3})*(?!\1)[.,]\d+")


def text_of(data: bytes) -> str:
    return data.decode("utf-16" if data.startswith(UTF16_MARKS) else "utf-8-sig", "replace")


def split_rows(data: bytes) -> list[Row]:
    """The rows that hold anything. Cells part at what most lines have of tab, semicolon, bar, comma and space."""
    lines = text_of(data).splitlines()
    filled = [line for line in lines if re.search(r"\d", line)] or lines
    share = Counter(mark for line in filled for mark in "\t;|," if mark in line)
    # A comma comes last, since it may be the decimal sign.
    mark = next((mark for mark in "\t;|," if 2 * share[mark] > len(filled)), None)
    if mark == "," and sum(bool(re.search(r"\d,\d+ +-?\d+,\d", line)) for line in filled) * 2 > len(filled):
        mark = None
    rows = (next(csv.reader([line], delimiter=mark, skipinitialspace=True)) if mark else line.split() for line in lines)
    stripped = ([cell.strip() for cell in row] for row in rows)
    return [(line, cells) for line, cells in enumerate(stripped, 1) if any(cells)]


def to_number(cell: str) -> float | None:
    """With a decimal point or a decimal comma. None for anything else."""
    cell = re.sub(r"(?<=\d)[\s'](?=\d{3}(?!\d))", "", cell.replace("\u2212", "-"))
    if grouped := _THOUSANDS.fullmatch(cell):
        cell = cell.replace(grouped[1], "")
    try:
        return float(cell.replace(",", "."))
    except ValueError:
        return None
