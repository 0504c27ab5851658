"""What the inspector changed in the page: the file that it saves, and the spots that it adds."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Annotated, Literal

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from mosaic_ir.errors import MosaicError
from mosaic_ir.formats.images import read_file
from mosaic_ir.jobs.survey.frames import Seen, SurveyedFrame
from mosaic_ir.mapping.sightings import SPOT
from mosaic_ir.report.colours import PALETTES
from mosaic_ir.report.values import read_values

_GAP, _REACH = 5, 10  # pixels: the square ring that is a spot's surroundings, as in templates/edits.js
_DRIFT = 2  # pixels by which new settings may move a finding's extreme pixel
_Line = Annotated[str, Field(max_length=200)]


class FindingEdit(BaseModel):
    frame: str
    kind: str
    x: int
    y: int
    dismissed: bool = False
    note: str = Field(default="", max_length=2000)

    @property
    def key(self) -> tuple[str, str, int, int]:
        return self.frame, self.kind, self.x, self.y

    @property
    def words(self) -> str:
        done = "dismissed" if self.dismissed else "added" if self.kind == SPOT else ""
        return "; ".join(filter(None, [done, self.note and f"note: {self.note}"]))


class Span(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False)
    frame: str
    levels: tuple[float, float]


class Edits(BaseModel):
    model_config = ConfigDict(extra="forbid")
    format_version: Literal[1]
    changed: int = 0  # milliseconds since 1970; the page shows the later of these edits and those that it holds
    title: _Line = ""
    client: _Line = ""
    inspector: _Line = ""
    comment: str = Field(default="", max_length=5000)
    palette: str = PALETTES[0]
    spans: list[Span] = []
    findings: list[FindingEdit] = []

    @model_validator(mode="after")
    def _is_drawable(self) -> Edits:
        if self.palette not in PALETTES:
            raise ValueError(f"the palette must be one of {', '.join(PALETTES)}")
        if any(span.levels[0] >= span.levels[1] for span in self.spans):
            raise ValueError("a span's levels must rise")
        return self

    def check(self, names: Collection[str]) -> None:
        """Refuse the edits of another job. `names` are those of frames, or of a video."""
        edited = sorted({edit.frame for edit in self.findings} | {span.frame for span in self.spans})
        if edited and not any(name in names or name.rpartition("/")[0] in names for name in edited):
            raise MosaicError(
                f"the edits are of another survey: this one has none of their frames, such as {edited[0]}. "
                "Check the paths."
            )

    def fitted_to(self, frames: Mapping[str, SurveyedFrame]) -> Edits:
        """Each edit follows its finding, where only one lies that near and no other edit names it."""
        claimed = {edit.key for edit in self.findings}

        def followed(edit: FindingEdit) -> FindingEdit:
            found = frames[edit.frame].seen if edit.frame in frames else None
            alike = (seen.key for seen in found or () if seen.kind == edit.kind)
            near = [key for key in alike if max(abs(key[2] - edit.x), abs(key[3] - edit.y)) <= _DRIFT]
            if len(near) != 1 or near[0] in claimed:
                return edit
            claimed.add(near[0])
            return edit.model_copy(update={"x": near[0][2], "y": near[0][3]})

        return self.model_copy(update={"findings": list(map(followed, self.findings))})

    def spots(self, frames: Mapping[str, SurveyedFrame]) -> list[FindingEdit]:
        """The added ones that lie in these frames."""

        def fits(spot: FindingEdit) -> bool:
            height, width = frames[spot.frame].shown.size_hw if spot.frame in frames else (0, 0)
            return 0 <= spot.x < width and 0 <= spot.y < height

        return list({edit.key: edit for edit in self.findings if edit.kind == SPOT and fits(edit)}.values())

    def left_over(self, keys: Collection[object], names: Collection[str]) -> list[tuple[str, str, str]]:
        """The frame, the subject and the content of each edit that fits none of these findings and frames."""
        rows = [
            (edit.frame, f"{edit.kind} at {edit.x}, {edit.y}", edit.words)
            for edit in self.findings
            if edit.key not in keys and edit.words
        ]
        spans = (span for span in self.spans if span.frame not in names)
        return rows + [(span.frame, "span", "{:g} to {:g}".format(*span.levels)) for span in spans]


def read_edits(path: Path) -> Edits:
    try:
        return Edits.model_validate_json(read_file(path).decode("utf-8-sig", "replace"))
    except ValidationError as error:
        first = error.errors()[0]
        cause = f"{'.'.join(map(str, first['loc']))}: {first['msg']}".removeprefix(": ")
        raise MosaicError(f"{path} holds no edits of a survey ({cause}). Give the file that the page saved.") from error


def measure_spot(out: Path, frame: SurveyedFrame, x: int, y: int) -> Seen:
    """From the report's own values, so that the card is not needed."""
    spot = Seen(frame.name, SPOT, x, y, (x, y, x + 1, y + 1))
    if frame.shown.values is None:
        return spot
    values = read_values(out / frame.shown.values).values
    row, column = ((np.array([y, x]) + 0.5) * values.shape / frame.shown.size_hw).astype(int)
    top, left = max(0, row - _REACH), max(0, column - _REACH)
    around = values[top : row + _REACH + 1, left : column + _REACH + 1]
    down, across = np.indices(around.shape)
    ring = np.sort(
        around[(np.maximum(abs(down + top - row), abs(across + left - column)) > _GAP) & np.isfinite(around)]
    )
    if np.isnan(value := float(values[row, column])):
        return spot
    delta = value - float(ring[len(ring) // 2]) if ring.size else None
    return Seen(frame.name, SPOT, x, y, spot.box, abs(delta or 0), value, delta)
