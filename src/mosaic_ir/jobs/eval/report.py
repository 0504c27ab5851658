"""An evaluation as metrics.json and as a page."""

from __future__ import annotations

import json
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

from mosaic_ir.errors import Problem
from mosaic_ir.formats.writing import write_bytes
from mosaic_ir.jobs.eval.results import Evaluation
from mosaic_ir.jobs.eval.tables import confusion_table, headline, main_scores, score_tables
from mosaic_ir.report.frames import ReportFrame
from mosaic_ir.report.page import Page, Part, write_page

FORMAT_VERSION = 1


def write_evaluation(
    out: Path, evaluation: Evaluation, problems: Sequence[Problem], gallery: Sequence[ReportFrame]
) -> None:
    content = {"format_version": FORMAT_VERSION, **asdict(evaluation), "not_processed": [*map(asdict, problems)]}
    write_bytes(out / "metrics.json", json.dumps(content, indent=1).encode())
    shown = {
        "tables": list(score_tables(evaluation)),
        "confusion": confusion_table(evaluation),
        "curves": evaluation.errors.curves if evaluation.errors else {},
        "min_score": evaluation.model.min_score,
        "gallery": bool(gallery),
    }
    title, facts, parts = headline(evaluation), main_scores(evaluation), [Part("eval.html", shown)]
    write_page(out, Page(title, facts, gallery, problems, notes=evaluation.notes, files=["metrics.json"], parts=parts))
