"""CSV files that a spreadsheet opens as they are."""

from __future__ import annotations

import csv
from collections.abc import Iterable, Sequence
from pathlib import Path

from mosaic_ir.formats.writing import whole_file


def write_csv(path: Path, columns: Sequence[str], rows: Iterable[Sequence[object]], encoding: str = "utf-8") -> None:
    with whole_file(path) as draft, draft.open("w", encoding=encoding, errors="replace", newline="") as file:
        table = csv.writer(file)
        table.writerow(columns)
        table.writerows(map(as_text, row) for row in rows)


def as_text(cell: object) -> object:
    """A spreadsheet would run a name such as =cmd() as a formula."""
    return f"'{cell}" if isinstance(cell, str) and cell.startswith(("=", "+", "-", "@", "\t", "\r")) else cell
