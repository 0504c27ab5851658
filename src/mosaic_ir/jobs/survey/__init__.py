"""`mosaic survey`: from a camera's card to a ranked list of findings and a report."""

from __future__ import annotations

from dataclasses import asdict, dataclass, replace
from pathlib import Path

from mosaic_ir.batch.runner import run_batch
from mosaic_ir.batch.settings import input_settings
from mosaic_ir.errors import MosaicError, Problem
from mosaic_ir.findings import Finding, find_anomalies
from mosaic_ir.findings.finding import Entry
from mosaic_ir.jobs.survey.frames import SurveyedFrame, write_surveyed
from mosaic_ir.pair import Pair
from mosaic_ir.report.page import Page, write_page
from mosaic_ir.sources import Inputs, open_source


@dataclass(frozen=True)
class SurveyOptions:
    delta: float | None = None
    model: str = "none"
    control: Path | None = None
    positions: bool = True


def survey(
    inputs: Inputs, out: Path, options: SurveyOptions, *, overwrite: bool = False, resume: bool = False
) -> list[Problem]:
    source = open_source(inputs)

    def search(pair: Pair) -> list[Finding]:
        if pair.thermal is None:
            raise MosaicError("it has no thermal band.")
        return find_anomalies(pair.thermal, options.delta) if pair.thermal.measured else []

    finished = run_batch(
        source,
        out,
        settings={"command": "survey"} | asdict(options) | input_settings(inputs),
        process=lambda pairs: map(search, pairs),
        write=lambda pair, findings: write_surveyed(out, pair, findings),
        record=SurveyedFrame,
        files_of=lambda frame: frame.shown.files,
        summaries=["index.html"],
        overwrite=overwrite,
        resume=resume,
    )
    if finished is None:
        return []
    frames = list(finished.records)
    entries = [Entry(frame.name, finding) for frame in frames for finding in frame.findings]
    entries.sort(key=lambda entry: -entry.finding.severity)
    entries = [replace(entry, number=number) for number, entry in enumerate(entries, start=1)]
    write_page(out, Page("Thermal survey", {"Findings": len(entries)}, [frame.shown for frame in frames]))
    return finished.problems
