from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from mosaic_ir.cli import options
from mosaic_ir.cli.inputs import reads_inputs
from mosaic_ir.cli.outcome import finish

if TYPE_CHECKING:
    from mosaic_ir.sources import Inputs


@reads_inputs
def label(
    inputs: "Inputs",
    out: options.Out,
    count: Annotated[int, Option("--count", help="The most frames to pick.")] = 100,
    classes: Annotated[
        str | None,
        Option(
            "--classes",
            help="The classes to label, such as person,sheep. With sheep=animal, the model's animals start as sheep.",
            show_default="the model's",
        ),
    ] = None,
    model: options.Model = "street",
    min_score: options.MinScore = 0.3,
    form: Annotated[
        str | None, Option("--format", metavar="yolo|coco", show_default="yolo, or coco with --masks")
    ] = None,
    outlines: Annotated[
        bool | None,
        Option("--outlines/--no-outlines", help="Add outlines from the model's masks.", show_default="in COCO"),
    ] = None,
    masks: Annotated[
        bool, Option("--masks", help="Outline each box with SAM 2.1. Given a data set, it outlines that set's boxes.")
    ] = False,
    unlike: Annotated[
        list[Path] | None, Option("--unlike", help="A data set that is labelled already: pick other frames.")
    ] = None,
    size: options.Size = None,
    device: options.Device = "auto",
    overwrite: options.Overwrite = False,
) -> None:
    """Pick frames worth labelling, and write them with a model's labels to correct."""
    from mosaic_ir.jobs.label import LabelOptions, label

    names = [name for name in (classes or "").split(",") if name.strip()]
    wanted = LabelOptions(model, count, names, min_score, form and form.lower(), outlines, masks, unlike or (), size)
    finish(label(inputs, out, wanted, device=device, overwrite=overwrite))
