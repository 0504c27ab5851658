"""The lists, the page and the PDF of a survey. They are made from its records alone, so edits need no card."""

from __future__ import annotations

import hashlib
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import date
from pathlib import Path

from mosaic_ir.errors import Problem
from mosaic_ir.jobs.survey import distance
from mosaic_ir.jobs.survey.edits import Edits, measure_spot
from mosaic_ir.jobs.survey.following import followed
from mosaic_ir.jobs.survey.frames import Seen, SurveyedFrame
from mosaic_ir.jobs.survey.ranking import Entry, rank, write_findings
from mosaic_ir.jobs.survey.site import Pin, SiteOptions, survey_site, write_site
from mosaic_ir.mapping.sightings import SPOT
from mosaic_ir.report.drawing import Mark
from mosaic_ir.report.frames import ReportFrame
from mosaic_ir.report.page import Page, Table, worded_date, write_page
from mosaic_ir.report.pdf import Sheet, write_pdf
from mosaic_ir.report.progress import say
from mosaic_ir.report.readings import UNITS, Reading, worded, worded_delta
from mosaic_ir.thermal import Levels

TITLE = "Thermal survey"
METHOD = (
    "A finding's value is that of its extreme pixel. Its difference is taken from the median of the ring around it, or "
    "from the others in a row of like things. Its severity is that difference, lessened where the place is cold, is "
    "cut off by the frame, or is hard to tell from the scene's texture. A program proposed the findings, and it cannot "
    "tell a fault from a reflection, from sunlight or from another material. A temperature is no more exact than the "
    "camera, whose data sheet gives its error, and than the emissivity, distance and other settings shown with it."
)
_FOR_THE_OPERATOR = re.compile(r"--[a-z]|MOSAIC_|`")  # an option, a variable or a command


@dataclass(frozen=True)
class Summary:
    """What a survey's outputs say besides its frames. It names no folder of the inputs."""

    problems: list[Problem]
    notes: list[str]  # on the files, for the inspector
    threshold: str
    positions: bool
    fov: float | None
    pages: int  # the findings that get pictures in the PDF
    edits: Edits
    remarks: list[str] = field(default_factory=list)  # on the measurement, for the client too


def write_outputs(out: Path, frames: Mapping[str, SurveyedFrame], summary: Summary, options: SiteOptions) -> Page:
    edits = summary.edits.fitted_to(frames)
    seen = [each for frame in frames.values() for each in frame.seen or ()]
    seen += [measure_spot(out, frames[spot.frame], spot.x, spot.y) for spot in edits.spots(frames)]
    site = survey_site(out, (frame.kept for frame in frames.values()), seen, options)
    entries = rank(followed(site.findings, seen, frames), seen, frames, edits)
    listed = [entry for entry in entries if not entry.dismissed]
    write_findings(out / "findings.csv", listed, site.located)

    aside = edits.left_over({seen[index].key for entry in entries for index in entry.ground.sightings}, frames)
    for name, subject, words in aside:
        say(f"note: an edit fits nothing in this survey, and is kept aside: {name}, {subject} ({words})")
    tables = [Table("Edits that fit nothing in this survey", ("Frame", "Of", "Edit"), aside)] * bool(aside)
    wrong = [frame.wrong_distance for frame in frames.values() if frame.wrong_distance]
    caution = (
        f"Distance is in doubt in {len(wrong)} of {len(frames)} frame(s). {distance.warning(wrong)}" if wrong else ""
    )
    advice = [f"{caution} {distance.advice(wrong)}"] if wrong else []
    for text in advice:
        say(f"warning: {text}")

    first = min(frames, default=None)  # tells this survey's waiting edits from those of another in the same folder
    identity = hashlib.sha256(ascii(first and (first, frames[first].taken, frames[first].seen)).encode()).hexdigest()[
        :16
    ]
    page = Page(
        edits.title or TITLE,
        _facts(list(frames.values()), listed, summary) | site.facts,
        _marked(frames, entries, seen),
        summary.problems,
        [*tables, *(Table(*table) for table in site.tables)],
        [*summary.notes, *summary.remarks, *site.notes],
        ["report.pdf", "findings.csv", *site.files],
        maps=write_site(out, site, [_pin(entry) for entry in listed]),
        review={"survey": identity, "title": TITLE, "edits": edits.model_dump()},
        cautions=[
            *advice,
            *[f"{len(aside)} edit(s) fit nothing in this survey. They are kept, and listed below."] * bool(aside),
        ],
    )
    spans = {span.frame: span.levels for span in edits.spans}
    sheets = [
        _sheet(entry, spans.get(entry.frame.name))
        for entry in listed
        if entry.number <= summary.pages or entry.note or entry.seen.kind == SPOT
    ]
    sent = replace(page, notes=_for_the_client([*summary.remarks, *site.notes]), cautions=[caution] * bool(wrong))
    write_pdf(out, sent, sheets, total=len(listed), comment=edits.comment, method=METHOD, palette=edits.palette)
    write_page(out, replace(page, notes=[METHOD, *page.notes]))
    return page


def _for_the_client(notes: Sequence[str]) -> list[str]:
    """Without the sentences that say how to run the program."""
    sentences = (re.split(r"(?<=\.) ", note) for note in notes)
    kept = (" ".join(each for each in note if not _FOR_THE_OPERATOR.search(each)) for note in sentences)
    return list(filter(None, kept))


def _facts(frames: Sequence[SurveyedFrame], listed: Sequence[Entry], summary: Summary) -> dict[str, object]:
    days = sorted({date.fromisoformat(frame.taken[:10]) for frame in frames if frame.taken})
    cameras = list(dict.fromkeys(frame.camera for frame in frames if frame.camera))
    kinds = Counter("added" if entry.seen.kind == SPOT else entry.seen.kind for entry in listed)
    searched = any(frame.seen is not None for frame in frames)
    facts = {
        "Client": summary.edits.client,
        "Inspector": summary.edits.inspector,
        "Recorded": " to ".join(map(worded_date, dict.fromkeys(days[:1] + days[-1:]))),
        "Camera": ", ".join(cameras) if len(cameras) < 3 else f"{len(cameras)} models",
        "Frames": str(len(frames)),
        "Findings": ", ".join(f"{count} {kind}" for kind, count in kinds.most_common())
        or ("none" if searched else "no frame could be searched"),
        "Threshold": summary.threshold * searched,
    }
    return {caption: text for caption, text in facts.items() if text}


def _marked(
    frames: Mapping[str, SurveyedFrame], entries: Sequence[Entry], seen: Sequence[Seen]
) -> Iterator[ReportFrame]:
    marks = defaultdict(list)
    for entry in entries:
        for each in (seen[index] for index in entry.ground.sightings):
            mark = _mark(entry, each, frames[each.frame])
            other = replace(mark, key=None, note=f"Listed with its values in {entry.frame.name}.")
            marks[each.frame].append(mark if each is entry.seen else other)
    for name, frame in frames.items():
        yield replace(frame.shown, marks=marks.pop(name, None if frame.seen is None else []))


def _mark(entry: Entry, seen: Seen, frame: SurveyedFrame) -> Mark:
    unit, reading = frame.shown.unit, None
    if seen.value is not None and unit:
        delta = None if seen.delta is None else round(seen.delta, 4)
        reading = Reading((seen.x + 0.5, seen.y + 0.5), round(seen.value, 4), delta, unit, round(seen.severity, 4))
    label = f"{seen.kind} spot" if seen.kind in ("hot", "cold") else seen.kind
    left, top, right, bottom = seen.box
    note = entry.ground.summary or f"in {entry.ground.frames} frames" * (entry.ground.frames > 1)
    return Mark((left, top, right, bottom), label, seen.score, note, entry.number, reading, seen.key[1:])


def _pin(entry: Entry) -> Pin:
    mark = _mark(entry, entry.seen, entry.frame)
    label = str(mark.reading or mark.label).replace("  ", ", ")
    unit = mark.reading.unit if mark.reading else ""
    return Pin(
        number=entry.number,
        finding=entry.ground,
        label=label,
        href=f"#finding={entry.number}",
        note=entry.note,
        unit=unit,
    )


def _sheet(entry: Entry, levels: Levels | None) -> Sheet:
    seen, unit, values = entry.seen, entry.frame.shown.unit, {}
    if seen.value is not None and unit:
        values[{"cold": "Lowest", SPOT: "Value"}.get(seen.kind, "Highest")] = worded(seen.value, unit)
        if seen.delta is not None:
            around = round(seen.value, UNITS[unit][2] or 2) - round(
                seen.delta, UNITS[unit][2] or 2
            )  # so the three add up
            values |= {"Surroundings": worded(around, unit), "Difference": worded_delta(seen.delta, unit)}
        if seen.mean is not None:
            values["Mean"] = worded(seen.mean, unit)
    if seen.score is not None:
        values["Score"] = f"{seen.score:.2f}"
    values["Pixel"] = f"{seen.x:.0f}, {seen.y:.0f}"
    shown = replace(entry.frame.shown, notes=_for_the_client(entry.frame.shown.notes))
    return Sheet(shown, _mark(entry, seen, entry.frame), values, entry.note, levels)
