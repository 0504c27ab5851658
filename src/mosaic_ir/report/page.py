"""The index.html of every command. It works offline, from the folder that it lies in."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from datetime import date
from pathlib import Path

import jinja2

from mosaic_ir.errors import Problem
from mosaic_ir.formats.writing import STATE, whole_file
from mosaic_ir.report.colours import PALETTES, colour_of, palette_colours
from mosaic_ir.report.drawing import Mark
from mosaic_ir.report.frames import ReportFrame, write_frame
from mosaic_ir.report.map_figure import MapFigure
from mosaic_ir.report.privacy import folder_hider
from mosaic_ir.report.readings import UNITS

__all__ = ["Mark", "Page", "Part", "ReportFrame", "Table", "write_frame", "write_page"]


@dataclass(frozen=True)
class Table:
    title: str
    columns: Sequence[str]
    rows: Sequence[Sequence[object]]  # each cell is shown as str(cell)


@dataclass(frozen=True)
class Part:
    """A section that a command brings along: a file of templates/, which sees `data`. It may hold style and script."""

    template: str
    data: object


@dataclass(frozen=True)
class Page:
    """All of it is plain text, which the page escapes."""

    title: str
    facts: Mapping[str, object] = field(default_factory=dict)  # the headline figures and settings
    frames: Iterable[ReportFrame] = ()  # read once, so it may be a generator
    problems: Sequence[Problem] = ()
    tables: Sequence[Table] = ()
    notes: Sequence[str] = ()
    files: Sequence[str] = ()  # results to link to, below OUT; a .webm gets a player
    inputs: Iterable[Path] = ()  # the files that were read: their folders are cut from problems and notes
    parts: Sequence[Part] = ()  # shown below the player, above the frames
    maps: Sequence[MapFigure] = ()
    ranks_boxes: bool = False  # the ranked table lists detections too, after the marks that have a reading
    review: Mapping[str, object] | None = None  # a survey's id and edits: the photo stands beside, and edits are made
    cautions: Sequence[str] = ()  # shown first, since the figures mislead without them


def write_page(out: Path, page: Page) -> None:
    hide = folder_hider(page.inputs)
    problems = [Problem(hide(problem.name), hide(problem.reason)) for problem in page.problems]
    page = replace(page, problems=problems, notes=[hide(note) for note in page.notes])
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("mosaic_ir.report"), autoescape=True, undefined=jinja2.StrictUndefined
    )
    with whole_file(out / "index.html") as draft, draft.open("w", encoding="utf-8", errors="replace") as file:
        (out / STATE).mkdir(exist_ok=True)  # marks the folder as a result, whose pictures are no one's input
        parts = {"frames": map(_for_script, page.frames), "setup": _setup(page), "today": worded_date(date.today())}
        file.writelines(templates.get_template("page.html").generate(page=page, **parts))


def worded_date(day: date) -> str:
    return f"{day.day} {day:%B %Y}"


def _setup(page: Page) -> dict[str, object]:
    palettes = [(name, palette_colours(name).tobytes().hex()) for name in PALETTES]
    spot = _hex("spot")
    return {"palettes": palettes, "units": UNITS, "ranksBoxes": page.ranks_boxes, "review": page.review, "spot": spot}


def _hex(label: str) -> str:
    return "#{:02x}{:02x}{:02x}".format(*colour_of(label))


def _for_script(frame: ReportFrame) -> dict[str, object]:
    labels = dict.fromkeys([*(mark.label for mark in frame.marks or ()), *frame.legend])
    colours = [(label, _hex(label)) for label in labels]
    # Lists of pairs, since a script reorders the keys of an object that look like numbers.
    listed = {name: [*getattr(frame, name).items()] for name in ("layers", "tints", "facts")}
    return asdict(frame) | listed | {"colours": colours}
