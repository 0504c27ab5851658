"""report.pdf: a summary, the maps, and then each finding with its pictures, values and measuring settings."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from itertools import groupby
from pathlib import Path

from reportlab.graphics.shapes import Drawing, Rect
from reportlab.lib.colors import HexColor, white
from reportlab.lib.pagesizes import A4
from reportlab.pdfgen.canvas import Canvas
from reportlab.platypus import (
    BaseDocTemplate,
    CondPageBreak,
    Flowable,
    Frame,
    KeepTogether,
    PageBreak,
    PageTemplate,
    Spacer,
    Table,
)

from mosaic_ir.formats.writing import whole_file
from mosaic_ir.report.drawing import Mark
from mosaic_ir.report.frames import ReportFrame
from mosaic_ir.report.map_pdf import map_flowables
from mosaic_ir.report.page import Page, worded_date
from mosaic_ir.report.pdf.pictures import FAINT, Pictures
from mosaic_ir.report.pdf.text import BOLD, REGULAR, Text, draw_line, is_rtl, registered, shortened
from mosaic_ir.report.readings import worded, worded_delta
from mosaic_ir.thermal import Levels

MARGIN = 44
WIDTH, HEIGHT = A4[0] - 2 * MARGIN, A4[1] - 2 * MARGIN - 8
MOST_LISTED = 40  # of notes, and of files that were not processed
_ACCENT, _RULE, _PANEL = HexColor("#b8470b"), HexColor("#dde1e8"), HexColor("#f3f4f7")
_KINDS = {"hot spot": HexColor("#c62828"), "cold spot": HexColor("#1565c0")}
_OTHER = HexColor("#2e7d32")
_GROUPS = {"celsius": "In degrees Celsius", "degrees": "In degrees of an unnamed scale", "counts": "In sensor counts"}


@dataclass(frozen=True)
class Sheet:
    """One finding, as the PDF shows it."""

    frame: ReportFrame
    mark: Mark
    values: Mapping[str, str]  # by their captions
    remark: str = ""  # the inspector's
    levels: Levels | None = None  # in place of the frame's own


def write_pdf(
    out: Path, page: Page, sheets: Sequence[Sheet], *, total: int, comment: str, method: str, palette: str
) -> None:
    """`sheets` are those of the `total` findings that get pictures."""

    def decorate(canvas: Canvas, _document: BaseDocTemplate) -> None:
        draw_line(canvas, MARGIN, 26, shortened(page.title, WIDTH / 7.5 - 12), 7.5, FAINT, rtl=is_rtl(page.title))
        draw_line(canvas, MARGIN + WIDTH, 26, f"Page {canvas.getPageNumber()}", 7.5, FAINT, anchor=1)

    story = [*_summary(page, sheets, total, comment)]
    story += [PageBreak()] * bool(sheets or page.maps)
    story += map_flowables(out, page.maps, WIDTH, HEIGHT, registered(REGULAR))
    for sheet in sheets:
        story += _finding(out, sheet, palette)
    story += _small_print(page, method)
    with whole_file(out / "report.pdf") as draft:
        title = page.title.encode(errors="replace").decode()
        document = BaseDocTemplate(
            str(draft),
            pagesize=A4,
            title=title,
            author="",
            subject="",
            creator="MOSAIC",
            initialFontName=registered(REGULAR),
        )
        document.addPageTemplates(
            PageTemplate(frames=[Frame(MARGIN, MARGIN + 4, WIDTH, HEIGHT, 0, 0, 0, 0)], onPage=decorate)
        )
        document.build(story)


def _summary(page: Page, sheets: Sequence[Sheet], total: int, comment: str) -> Iterator[Flowable]:
    yield Text(f"THERMOGRAPHY REPORT  ·  {worded_date(date.today())}", 8, _ACCENT, bold=True)
    yield Text(page.title, 22, bold=True, prose=True)
    yield Spacer(0, 10)
    facts = {**page.facts, **({"Not processed": f"{len(page.problems)}, listed at the end"} if page.problems else {})}
    yield _grid(facts, 3, 10, [("BACKGROUND", (0, 0), (-1, -1), _PANEL), *_padding(9, 6)])
    for caution in page.cautions:
        yield from (Spacer(0, 8), Text(caution, 9.5, _ACCENT, bold=True))
    if comment:
        yield from (*_heading("Summary"), Text(comment, 9.5, prose=True))
    yield from _heading("Findings, the most severe first") if total else ()
    if total > len(sheets):
        yield from (
            Text(f"{len(sheets)} of the {total} findings are shown. findings.csv has them all.", 8.5, FAINT),
            Spacer(0, 3),
        )
    if sheets:
        yield _table(sheets)


def _table(sheets: Sequence[Sheet]) -> Table:
    columns = {"No.": 0, "Finding": 0, "Frame": 0, "Value": 1, "Difference": 1, "Severity": 0}
    rows: list[list[object]] = [[Text(caption, 7.5, FAINT, bold=True, anchor=at) for caption, at in columns.items()]]
    style = [("LINEBELOW", (0, 0), (-1, 0), 0.4, _RULE), ("VALIGN", (0, 0), (-1, -1), "MIDDLE"), *_padding(4, 2)]

    def add_across(text: Text, start: int) -> None:
        style.append(("SPAN", (start, len(rows)), (-1, len(rows))))
        rows.append([text if column == start else "" for column in range(len(columns))])

    mixed = len(set(map(_group, sheets))) > 1
    for group, members in groupby(sheets, _group):
        if mixed:
            style.append(("BACKGROUND", (0, len(rows)), (-1, len(rows)), _PANEL))
            add_across(Text(group, 8, bold=True), 0)
        for sheet in members:
            rows.append([*_row(sheet, sheets)])
            if sheet.remark:  # some four lines of it; the whole stands with the pictures
                add_across(Text(shortened(sheet.remark, 220), 8, prose=True), 1)
                style.append(("NOSPLIT", (0, len(rows) - 2), (-1, len(rows) - 1)))
            style.append(("LINEBELOW", (0, len(rows) - 1), (-1, len(rows) - 1), 0.4, _RULE))
    return Table(rows, [32, 62, WIDTH - 300, 74, 78, 54], style=style, repeatRows=1)


def _group(sheet: Sheet) -> str:
    if sheet.mark.score is not None:
        return "Detected"
    unit = _GROUPS.get(sheet.frame.unit or "")
    return f"{unit}, ranked among themselves" if unit else "Not measured"


def _row(sheet: Sheet, among: Sequence[Sheet]) -> list[Flowable]:
    mark, reading = sheet.mark, sheet.mark.reading
    value = worded(reading.value, reading.unit) if reading else ""
    delta = worded_delta(reading.delta, reading.unit) if reading and reading.delta is not None else ""
    return [
        _Badge(mark, 13),
        Text(mark.label.capitalize(), 8.5),
        Text(sheet.frame.name, 8, FAINT),
        Text(value, 8.5, anchor=1),
        Text(delta, 8.5, bold=True, anchor=1),
        _severity_bar(mark, [each.mark for each in among]),
    ]


def _severity_bar(mark: Mark, among: Sequence[Mark]) -> Drawing:
    """Against the most severe of its unit."""
    bar, reading = Drawing(42, 5), mark.reading
    if reading and mark.score is None:
        alike = [each.reading for each in among if each.score is None and each.reading]
        worst = max(each.severity for each in alike if each.unit == reading.unit) or 1
        for share, colour in ((1, _PANEL), (reading.severity / worst, _KINDS.get(mark.label, _OTHER))):
            bar.add(Rect(0, 0, bar.width * share, bar.height, fillColor=colour, strokeColor=None))
    return bar


def _finding(out: Path, sheet: Sheet, palette: str) -> Iterator[Flowable]:
    mark, frame = sheet.mark, sheet.frame
    title = [
        _Badge(mark, 18, is_target=True),
        Text(mark.label.capitalize(), 12, bold=True),
        Text(frame.name, 8.5, FAINT, anchor=1),
    ]
    style = [("VALIGN", (0, 0), (-1, -1), "MIDDLE"), ("LINEABOVE", (0, 0), (-1, 0), 0.4, _RULE), *_padding(0, 5)]
    parts = [
        Table([title], [26 + 6 * max(0, len(str(mark.number)) - 2), 150, None], style=style, hAlign="LEFT"),
        Pictures(out, frame, mark, sheet.levels, palette, WIDTH),
        _grid({**sheet.values, **frame.facts}, 6, 8.5, _padding(0, 1.5)),
    ]
    yield KeepTogether([*parts, *(Text(text, 7.5, FAINT) for text in (*frame.notes, mark.note) if text)])
    if sheet.remark:
        yield from (Spacer(0, 2), Text("Note", 7, FAINT), Text(sheet.remark, 9.5, prose=True))
    yield Spacer(0, 9)


def _small_print(page: Page, method: str) -> Iterator[Flowable]:
    missed = [problem.name for problem in page.problems]
    missed[:0] = ["These files could not be searched, so the findings say nothing about them."] * bool(missed)
    for title, lines in (("Not processed", missed), ("Notes on the measurement", [method, *page.notes])):
        yield from _heading(title) if lines else ()
        more = [f"And {len(lines) - MOST_LISTED} more."] * (len(lines) > MOST_LISTED)
        for line in (*lines[:MOST_LISTED], *more):
            yield from (Text(line, 8.5, FAINT), Spacer(0, 3))


def _heading(text: str) -> list[Flowable]:
    return [CondPageBreak(70), Spacer(0, 14), Text(text, 12, bold=True), Spacer(0, 4)]


def _grid(facts: Mapping[str, object], columns: int, size: float, style: list[tuple[object, ...]]) -> Table:
    cells = [[Text(caption, 7, FAINT), Text(text, size, bold=size > 9, prose=True)] for caption, text in facts.items()]
    rows = [cells[start : start + columns] for start in range(0, len(cells), columns)]
    rows = [[*row, *[""] * (columns - len(row))] for row in rows]  # type: ignore[list-item]
    return Table(rows, WIDTH / columns, style=[("VALIGN", (0, 0), (-1, -1), "TOP"), *style])


def _padding(across: float, down: float) -> list[tuple[object, ...]]:
    sides = {"LEFT": across, "RIGHT": across, "TOP": down, "BOTTOM": down}
    return [(f"{side}PADDING", (0, 0), (-1, -1), room) for side, room in sides.items()]


class _Badge(Flowable):
    """A finding's number. The one in the summary links to the one beside the pictures."""

    def __init__(self, mark: Mark, height: float, is_target: bool = False) -> None:
        super().__init__()
        self.mark, self.is_target = mark, is_target
        self.width, self.height = height * max(1, 0.2 + 0.38 * len(str(mark.number))), height

    def draw(self) -> None:
        canvas, number = self.canv, str(self.mark.number)
        canvas.setFillColor(_KINDS.get(self.mark.label, _OTHER))
        canvas.roundRect(0, 0, self.width, self.height, self.height / 2, stroke=0, fill=1)
        draw_line(canvas, self.width / 2, 0.3 * self.height, number, 0.56 * self.height, white, BOLD, anchor=0.5)
        if self.is_target:
            canvas.bookmarkHorizontal(number, 0, self.height + 12)
            canvas.addOutlineEntry(f"{number}  {self.mark.label.capitalize()}", number)
        else:
            canvas.linkRect("", number, (0, 0, WIDTH - 8, self.height), relative=1)
