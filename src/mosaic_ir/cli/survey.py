from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from mosaic_ir.cli import options
from mosaic_ir.cli.inputs import reads_inputs
from mosaic_ir.cli.outcome import finish
from mosaic_ir.errors import MosaicError

if TYPE_CHECKING:
    from mosaic_ir.sources import Inputs


@reads_inputs
def survey(
    inputs: "Inputs",
    out: options.Out,
    delta: Annotated[
        float | None, Option("--delta", help="The least difference to report. By default each scene sets its own.")
    ] = None,
    model: Annotated[str, Option("--model", help="Also list what this model detects, such as street.")] = "none",
    min_score: options.MinScore = 0.5,
    edits: Annotated[
        Path | None, Option("--edits", help="A file that the report's page saved. With it, the card may be left out.")
    ] = None,
    pdf_findings: Annotated[
        int | None, Option("--pdf-findings", min=1, help="How many findings get pictures in the PDF.  [default: 30]")
    ] = None,
    control: Annotated[Path | None, Option("--control", help="A CSV file of surveyed points, for the map.")] = None,
    fov: Annotated[
        float | None,
        Option(
            "--fov",
            metavar="DEGREES",
            help="The thermal lens's field of view across the frame's longer side, for files that do not state it.",
        ),
    ] = None,
    positions: Annotated[
        bool, Option("--positions/--no-positions", help="Make a map, and give findings their coordinates.")
    ] = True,
    device: options.Device = "auto",
    resume: options.Resume = False,
    overwrite: options.Overwrite = False,
) -> None:
    """Turn a thermal camera's card into a ranked list of findings, a report and a map."""
    from mosaic_ir.jobs.survey import NEEDS_THE_CARD, SurveyOptions, apply_edits, survey
    from mosaic_ir.jobs.survey.site import SiteOptions

    chosen = SurveyOptions(delta, model, min_score, SiteOptions(positions, control, fov), edits, pdf_findings)
    if (edits or pdf_findings) and (inputs.path, inputs.rgb, inputs.ir) == (None, None, None):
        if inputs != type(inputs)():
            raise MosaicError(NEEDS_THE_CARD)
        apply_edits(out, chosen)
    else:
        finish(survey(inputs, out, chosen, device=device, overwrite=overwrite, resume=resume))
