"""An evaluation as tables, for the terminal and for the page."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping

from mosaic_ir.jobs.eval.results import Evaluation, Row
from mosaic_ir.metrics.box_errors import BoxErrors
from mosaic_ir.report.page import Table

PERCENTAGES = ("mAP", "AP50", "AP75", "precision", "recall", "F1", "best F1", "mIoU", "mAcc")
BY_CLASS = ("mAP", "AP50", "AP75", "precision", "recall", "F1", "best F1", "best score")


def print_evaluation(evaluation: Evaluation) -> None:
    print(headline(evaluation))
    for table in (*score_tables(evaluation), *filter(None, [confusion_table(evaluation)])):
        lines = [[str(cell) for cell in row] for row in (table.columns, *table.rows)]
        widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
        print(f"\n{table.title}")
        for first, *rest in lines:
            print(first.ljust(widths[0]), *map(str.rjust, rest, widths[1:]), sep="  ")
    for note in evaluation.notes:
        print(f"\nnote: {note}")


def headline(evaluation: Evaluation) -> str:
    data, model = evaluation.data, evaluation.model
    size = f" at size {model.size}" if model.size else ""
    return f"{model.name}{size} on {data.name} ({data.layout} layout, split {data.split})"


def main_scores(evaluation: Evaluation) -> dict[str, str]:
    scores = evaluation.results[0].scores
    return {key: _cell(scores, key) for key in scores if "/" not in key and not key.startswith("best")}


def score_tables(evaluation: Evaluation) -> Iterator[Table]:
    metrics, first = list(main_scores(evaluation)), evaluation.results[0]
    rows = [
        [_label(evaluation, row), row.frames, *(_cell(row.scores, key) for key in metrics)]
        for row in evaluation.results
    ]
    if evaluation.paper:
        rows.append(["the paper's figure", first.frames, *(_cell(evaluation.paper, key) for key in metrics)])
    yield Table("Scores", ["input", "frames", *metrics], rows)

    if evaluation.errors:
        yield from _box_tables(evaluation, evaluation.errors)
    if len(masked := [name for name in evaluation.data.mask_classes if f"mIoU/{name}" in first.scores]) > 1:
        cells = [[name, *(_cell(first.scores, f"{key}/{name}") for key in ("mIoU", "mAcc"))] for name in masked]
        yield Table(f"Masks by class ({_label(evaluation, first)})", ["class", "IoU", "Acc"], cells)


def confusion_table(evaluation: Evaluation) -> Table | None:
    if not evaluation.errors:
        return None
    counts = {(cell.labelled, cell.found): cell.count for cell in evaluation.errors.confusion}
    labelled = list(evaluation.errors.curves)
    found = list(dict.fromkeys([*labelled, *(name for _, name in counts if name)]))
    rows = [[name or "(nothing)", *(counts.get((name, f), 0) for f in (*found, None))] for name in (*labelled, None)]
    rows[-1][-1] = "-"
    title = f"Confusion (at a score of {evaluation.model.min_score:g})"
    return Table(title, ["labelled / found", *found, "(missed)"], rows)


def _box_tables(evaluation: Evaluation, errors: BoxErrors) -> Iterator[Table]:
    scores, objects = evaluation.results[0].scores, Counter[str]()
    for cell in errors.confusion:
        objects.update({cell.labelled: cell.count} if cell.labelled else {})
    at = f"({_label(evaluation, evaluation.results[0])}, at a score of {evaluation.model.min_score:g})"
    classes = [name for name in evaluation.data.box_classes if f"F1/{name}" in scores]
    rows = [[name, objects[name], *(_cell(scores, f"{key}/{name}") for key in BY_CLASS)] for name in classes]
    if len(rows) > 1:
        rows.append(["all", objects.total(), *(_cell(scores, key) for key in BY_CLASS)])
    yield Table(f"Boxes by class {at}", ["class", "objects", "AP", *BY_CLASS[1:]], rows)
    by_size = ("recall", "mAP", "AP50")
    rows = [[r.size, r.objects, r.missed, r.false, *(_cell(r.scores, key) for key in by_size)] for r in errors.sizes]
    yield Table(f"Boxes by size {at}", ["size", "objects", "missed", "false", *by_size], rows)


def _label(evaluation: Evaluation, row: Row) -> str:
    shifted = f"visible shifted {evaluation.model.shift} px"
    words = {"both": "both bands", "ir": "thermal alone", "rgb": "visible alone", "shifted": shifted}
    return words.get(row.bands, row.bands) + ("" if row.time == "all" else f", {row.time}")


def _cell(scores: Mapping[str, float], key: str) -> str:
    metric = key.partition("/")[0]
    digits = 1 if metric in PERCENTAGES else 2 if metric == "MR" else 3
    return f"{scores[key]:.{digits}f}" if key in scores else "-"
