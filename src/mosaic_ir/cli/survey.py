from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from mosaic_ir.cli import options
from mosaic_ir.cli.inputs import reads_inputs
from mosaic_ir.cli.outcome import finish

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
    control: Annotated[Path | None, Option("--control", help="A CSV file of surveyed points, for the map.")] = None,
    positions: Annotated[
        bool, Option("--positions/--no-positions", help="Make a map, and give findings their coordinates.")
    ] = True,
    resume: options.Resume = False,
    overwrite: options.Overwrite = False,
) -> None:
    """Turn a thermal camera's card into a ranked list of findings, a report and a map."""
    from mosaic_ir.jobs.survey import SurveyOptions, survey

    finish(survey(inputs, out, SurveyOptions(delta, model, control, positions), overwrite=overwrite, resume=resume))
