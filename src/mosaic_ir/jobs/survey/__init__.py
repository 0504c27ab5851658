"""`mosaic survey`: from a camera's card to a ranked list of findings, a report and a map."""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from pydantic import TypeAdapter

from mosaic_ir.batch.folder import output_folder
from mosaic_ir.batch.journal import START_AGAIN, Journal
from mosaic_ir.batch.runner import run_batch
from mosaic_ir.batch.settings import input_settings, model_settings
from mosaic_ir.batch.threshold import Threshold, check_delta
from mosaic_ir.batch.trial import try_first
from mosaic_ir.errors import MosaicError, Problem
from mosaic_ir.formats.writing import STATE, write_bytes
from mosaic_ir.inference import loading
from mosaic_ir.jobs.survey.edits import Edits, read_edits
from mosaic_ir.jobs.survey.frames import ONLY_A_PHOTO, Seen, SurveyedFrame, search, thermal_of, write_surveyed
from mosaic_ir.jobs.survey.outputs import Summary, write_outputs
from mosaic_ir.jobs.survey.site import SiteOptions
from mosaic_ir.mapping.control import read_control
from mosaic_ir.mapping.frames import frames_called
from mosaic_ir.pair import Pair
from mosaic_ir.report.privacy import folder_hider
from mosaic_ir.report.progress import say
from mosaic_ir.sources import Inputs, open_source
from mosaic_ir.sources.listing import some_of

PDF_FINDINGS = 30
_SUMMARY = f"{STATE}/survey.json"
NEEDS_THE_CARD = (
    "new settings need the card, since its frames must be searched again. Name the card and add --overwrite, "
    "or give only --edits and --pdf-findings."
)
_ONLY_A_PICTURE = (
    "it is shown but was not searched, since it holds no measured values. Use the camera's radiometric files."
)


@dataclass(frozen=True)
class SurveyOptions:
    delta: float | None = None
    model: str = "none"
    min_score: float = 0.5
    site: SiteOptions = field(default_factory=SiteOptions)
    edits: Path | None = None
    pdf_findings: int | None = None  # None: as before, or else PDF_FINDINGS

    def __post_init__(self) -> None:
        check_delta(self.delta, "--delta")


def survey(
    inputs: Inputs,
    out: Path,
    options: SurveyOptions,
    *,
    device: str = "auto",
    overwrite: bool = False,
    resume: bool = False,
) -> list[Problem]:
    options.site.check()
    edits = read_edits(options.edits) if options.edits else None
    source = open_source(inputs, must_align=False)
    if edits:
        edits.check({match.name for match in source.matches})
    if options.site.control and not source.fps:
        _check_control(options.site.control, [match.name for match in source.matches])
    try_first(source, thermal_of)
    threshold = Threshold.of(options.delta, inputs, source)
    model = None if options.model == "none" else loading.load_model(options.model, device=device)
    if model and not model.box_classes:
        raise MosaicError(
            f"{options.model} detects no objects, so it has nothing to add to a survey. Try --model street."
        )
    sources = {match.name: [file.name for file in match.files] for match in source.matches}

    def process(pairs: list[Pair]) -> Iterator[list[Seen] | None]:
        for pair in pairs:
            found = model.predict(pair, min_score=options.min_score).detections if model else None
            yield search(pair, threshold.delta_for(pair.thermal), found)

    def write(pair: Pair, seen: list[Seen] | None) -> SurveyedFrame:
        return write_surveyed(out, pair, seen, sources.get(pair.name, ()), options.site, inputs.distance is not None)

    settings = {"command": "survey", "delta": options.delta, "the unit of delta": threshold.unit}
    settings |= {"min_score": options.min_score, "positions": options.site.positions}
    with output_folder(out, source.files, overwrite=overwrite, resume=resume) as folder:
        finished = run_batch(
            source,
            folder,
            settings=settings | model_settings(options.model) | input_settings(inputs),
            process=process,
            write=write,
            record=SurveyedFrame,
            files_of=lambda frame: frame.files,
        )
        if finished is None:
            return []
        frames = {frame.name: frame for frame in finished.records}
        unsearched = [name for name in frames if frames[name].seen is None]
        photos = [problem.name for problem in finished.problems if problem.reason == ONLY_A_PHOTO]
        problems = [problem for problem in finished.problems if problem.reason != ONLY_A_PHOTO]
        problems += [
            Problem(name, _ONLY_A_PICTURE) for name in ([source.name] if unsearched and source.fps else unsearched)
        ]
        notes = [
            f"{len(photos)} photo(s) with no thermal band were passed over: {some_of(list(map(Path, photos)))}. "
            "If they are thermal pictures, name them with --ir."
        ] * bool(photos)
        hide, units = folder_hider(source.files), {frame.shown.unit for frame in frames.values() if frame.shown.unit}
        earlier = _read_summary(out) if (out / _SUMMARY).exists() else None
        summary = Summary(
            [Problem(hide(problem.name), hide(problem.reason)) for problem in problems],
            [*map(hide, finished.notes), *notes],
            threshold.words,
            options.site.positions,
            options.site.fov,
            earlier.pages if earlier else PDF_FINDINGS,
            earlier.edits if earlier else Edits(format_version=1),
            threshold.notes(units),
        )
        for note in (*notes, *summary.remarks):
            say(f"note: {note}")
        _publish(out, frames, summary, edits, options)
    return problems


def apply_edits(out: Path, options: SurveyOptions) -> None:
    """Write the lists, the page and the PDF of a finished survey again."""
    if replace(options, edits=None, pdf_findings=None) != SurveyOptions():
        raise MosaicError(NEEDS_THE_CARD)
    edits = read_edits(options.edits) if options.edits else None
    if not (out / _SUMMARY).exists():
        raise MosaicError(f"{out} holds no finished survey. Give the folder that `mosaic survey` wrote as -o.")
    with output_folder(out, resume=True):
        summary = _read_summary(out)
        site = SiteOptions(summary.positions, fov=summary.fov, reuse=True)
        frames = {frame.name: frame for frame in Journal(out, SurveyedFrame)}
        if edits:
            edits.check(frames)
        _publish(out, frames, summary, edits, replace(options, site=site))


def _check_control(path: Path, names: list[str]) -> None:
    points = read_control(path)
    if not any(frames_called(point.frame, names) for point in points):
        raise MosaicError(
            f"{path} names no frame of this card; its first is {points[0].frame!r}. Correct it or drop --control."
        )


def _publish(
    out: Path, frames: Mapping[str, SurveyedFrame], summary: Summary, edits: Edits | None, options: SurveyOptions
) -> None:
    summary = replace(summary, edits=edits or summary.edits, pages=options.pdf_findings or summary.pages)
    page = write_outputs(out, frames, summary, options.site)
    write_bytes(out / _SUMMARY, json.dumps(TypeAdapter(Summary).dump_python(summary)).encode())
    say(f"{page.facts['Frames']} frame(s). Findings: {page.facts['Findings']}. See {out / 'index.html'} and report.pdf")


def _read_summary(out: Path) -> Summary:
    try:
        return TypeAdapter(Summary).validate_python(json.loads((out / _SUMMARY).read_bytes()))
    except ValueError as error:
        raise MosaicError(f"{out / _SUMMARY} is damaged. {START_AGAIN}") from error
