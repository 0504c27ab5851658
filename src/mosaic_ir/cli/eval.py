from pathlib import Path
from typing import Annotated

from typer import Option

from mosaic_ir.cli.options import Device, Overwrite, Size
from mosaic_ir.cli.outcome import finish


def evaluate(
    data: Annotated[Path, Option("--data", help="A data set's folder, or its data.yaml.")],
    model: Annotated[
        str | None, Option("--model", help="A bundled model's name, or a model file.", show_default="street")
    ] = None,
    predictions: Annotated[
        Path | None, Option("--predictions", help="Score a tool's results instead: a COCO or KAIST file, or a folder.")
    ] = None,
    split: Annotated[
        str | None, Option("--split", help="The split to score, or all.", show_default="test, or else val")
    ] = None,
    bands: Annotated[
        str | None, Option("--bands", help="Any of both,ir,rgb,shifted.", show_default="all that the data allows")
    ] = None,
    shift: Annotated[
        int, Option("--shift", help="How many pixels `shifted` moves the visible band right and down.")
    ] = 8,
    min_score: Annotated[
        float, Option("--min-score", min=0, max=1, help="The score at which misses and false boxes are counted.")
    ] = 0.5,
    out: Annotated[Path | None, Option("-o", "--out", help="Where metrics.json and a page with the errors go.")] = None,
    size: Size = None,
    device: Device = "auto",
    overwrite: Overwrite = False,
) -> None:
    """Score a model, or another tool's results, on labelled data."""
    from mosaic_ir.jobs import eval as job
    from mosaic_ir.jobs.eval.tables import print_evaluation

    trial = job.Trial(model, predictions, (bands or "").replace(",", " ").split(), shift, size, device, min_score)
    evaluation, problems = job.evaluate(data, split, trial, out, overwrite)
    if evaluation:
        print_evaluation(evaluation)
        if out:
            print(f"\nSee {out / 'index.html'}")
    finish(problems)
