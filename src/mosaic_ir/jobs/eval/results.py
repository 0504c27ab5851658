"""What an evaluation finds. metrics.json holds the same, under the same names."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from mosaic_ir.metrics.box_errors import BoxErrors


@dataclass(frozen=True)
class Data:
    name: str
    layout: str
    split: str
    frames: int
    box_classes: Sequence[str]
    mask_classes: Sequence[str]


@dataclass(frozen=True)
class Subject:
    """The model or the result files that were scored."""

    name: str
    sha256: str | None = None
    size: int | None = None
    least_score: float | None = None  # that AP is measured down to
    shift: int | None = None
    min_score: float | None = None  # that precision, recall and the errors are measured at


@dataclass(frozen=True)
class Row:
    bands: str
    time: str
    frames: int
    scores: dict[str, float]


@dataclass(frozen=True)
class Evaluation:
    data: Data
    model: Subject
    results: Sequence[Row]
    paper: Mapping[str, float] | None
    notes: Sequence[str]
    errors: BoxErrors | None = None  # of the first row
