"""The options by which every command names its inputs."""

import inspect
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

Together = Annotated[
    str | None, Argument(metavar="[PATH]", help="A file or folder that holds both bands.", show_default=False)
]
Rgb = Annotated[str | None, Option("--rgb", help="The visible band: a file, folder, quoted glob or video.")]
Ir = Annotated[str | None, Option("--ir", help="The thermal band: a file, folder, quoted glob or video.")]
RigFile = Annotated[Path | None, Option("--rig", help="A rig.json from `mosaic align`.")]
BlackHot = Annotated[bool, Option("--black-hot", help="Thermal pictures show warm things dark.")]
Palette = Annotated[
    str | None, Option("--palette", help="The false-colour palette, if it is not recognised: a name or its colour bar.")
]
Emissivity = Annotated[float | None, Option("--emissivity", help="Replaces the value in radiometric files.")]
Reflected = Annotated[float | None, Option("--reflected", help="Replaces their reflected temperature, in Celsius.")]
Distance = Annotated[float | None, Option("--distance", help="Replaces their distance to the subject, in metres.")]
Humidity = Annotated[float | None, Option("--humidity", help="Replaces their relative humidity, in percent.")]
Air = Annotated[float | None, Option("--air", help="Replaces their air temperature, in Celsius.")]
Unit = Annotated[
    str | None,
    Option("--unit", help="Of files that state none: celsius, fahrenheit, kelvin, centikelvin or counts."),
]
SideBySide = Annotated[bool, Option("--side-by-side", help="Each frame holds both bands, one beside the other.")]
ThermalSide = Annotated[
    str | None, Option("--thermal-side", help="left or right, where the colours of --side-by-side do not tell.")
]
Start = Annotated[float | None, Option("--start", metavar="SECONDS", help="Begin this far into a video.")]
End = Annotated[float | None, Option("--end", metavar="SECONDS", help="Stop this far into a video.")]
Every = Annotated[int, Option("--every", metavar="N", help="Use one frame in N.")]


def _named(
    path: Together = None,
    rgb: Rgb = None,
    ir: Ir = None,
    rig: RigFile = None,
    black_hot: BlackHot = False,
    palette: Palette = None,
    unit: Unit = None,
    emissivity: Emissivity = None,
    reflected: Reflected = None,
    distance: Distance = None,
    humidity: Humidity = None,
    air: Air = None,
    side_by_side: SideBySide = False,
    thermal_side: ThermalSide = None,
    start: Start = None,
    end: End = None,
    every: Every = 1,
) -> None:
    """The fields of `Inputs`, as options."""


def reads_inputs(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command those options in place of its first parameter, which receives them as one `Inputs`."""
    shared = inspect.signature(_named).parameters
    _, *own = inspect.signature(command).parameters.values()

    @wraps(command)
    def run(**given: Any) -> None:
        from mosaic_ir.sources import Inputs

        command(Inputs(**{name: given.pop(name) for name in shared}), **given)

    parameters = [each.replace(kind=each.KEYWORD_ONLY) for each in (*shared.values(), *own)]
    run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {each.name: each.annotation for each in parameters}
    return run
