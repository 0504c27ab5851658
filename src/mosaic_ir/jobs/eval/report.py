"""An evaluation as tables on the terminal, as metrics.json and as a page."""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

from mosaic_ir.errors import Problem
from mosaic_ir.formats.writing import write_bytes
from mosaic_ir.jobs.eval.scoring import Row
from mosaic_ir.report.page import Page, Table, write_page

FORMAT_VERSION = 1
PERCENTAGES = ("mAP", "AP50", "AP75", "mIoU", "mAcc")
CLASS_TABLES = {
    "Boxes by class": {"mAP": "AP", "AP50": "AP50", "AP75": "AP75"},
    "Masks by class": {"mIoU": "IoU", "mAcc": "Acc"},
}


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
    least_score: float | None = None
    shift: int | None = None


@dataclass(frozen=True)
class Evaluation:
    data: Data
    model: Subject
    results: Sequence[Row]
    paper: Mapping[str, float] | None
    notes: Sequence[str]


def print_evaluation(evaluation: Evaluation) -> None:
    print(_headline(evaluation))
    for table in _tables(evaluation):
        lines = [[str(cell) for cell in row] for row in (table.columns, *table.rows)]
        widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
        print(f"\n{table.title}")
        for first, *rest in lines:
            print(first.ljust(widths[0]), *map(str.rjust, rest, widths[1:]), sep="  ")
    for note in evaluation.notes:
        print(f"\nnote: {note}")


def write_evaluation(out: Path, evaluation: Evaluation, problems: Sequence[Problem]) -> None:
    content = {"format_version": FORMAT_VERSION, **asdict(evaluation), "not_processed": [*map(asdict, problems)]}
    write_bytes(out / "metrics.json", json.dumps(content, indent=1).encode())
    facts = {metric: _cell(evaluation.results[0].scores, metric) for metric in _metrics(evaluation)}
    tables = list(_tables(evaluation))
    write_page(
        out,
        Page(
            _headline(evaluation),
            facts,
            problems=problems,
            tables=tables,
            notes=evaluation.notes,
            files=["metrics.json"],
        ),
    )


def _headline(evaluation: Evaluation) -> str:
    data, model = evaluation.data, evaluation.model
    size = f" at size {model.size}" if model.size else ""
    return f"{model.name}{size} on {data.name} ({data.layout} layout, split {data.split})"


def _metrics(evaluation: Evaluation) -> list[str]:
    return [key for key in evaluation.results[0].scores if "/" not in key]


def _tables(evaluation: Evaluation) -> Iterator[Table]:
    metrics, first = _metrics(evaluation), evaluation.results[0]
    rows = [
        [_label(evaluation, row), row.frames, *(_cell(row.scores, key) for key in metrics)]
        for row in evaluation.results
    ]
    if evaluation.paper:
        rows.append(["the paper's figure", first.frames, *(_cell(evaluation.paper, key) for key in metrics)])
    yield Table("Scores", ["input", "frames", *metrics], rows)

    for title, columns in CLASS_TABLES.items():
        prefix = f"{next(iter(columns))}/"
        classes = [key.removeprefix(prefix) for key in first.scores if key.startswith(prefix)]
        if len(classes) > 1:
            cells = [[name, *(_cell(first.scores, f"{key}/{name}") for key in columns)] for name in classes]
            yield Table(f"{title} ({_label(evaluation, first)})", ["class", *columns.values()], cells)


def _label(evaluation: Evaluation, row: Row) -> str:
    shifted = f"visible shifted {evaluation.model.shift} px"
    words = {"both": "both bands", "ir": "thermal alone", "rgb": "visible alone", "shifted": shifted}
    return words.get(row.bands, row.bands) + ("" if row.time == "all" else f", {row.time}")


def _cell(scores: Mapping[str, float], key: str) -> str:
    metric = key.partition("/")[0]
    digits = 1 if metric in PERCENTAGES else 2 if metric == "MR" else 3
    return f"{scores[key]:.{digits}f}" if key in scores else "-"
