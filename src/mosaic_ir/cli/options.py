"""The options that commands share, each worded once."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

Together = Annotated[
    Path | None, Argument(metavar="[PATH]", help="A file or folder that holds both bands.", show_default=False)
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

Out = Annotated[Path, Option("-o", "--out", help="Where the results go.")]
Overwrite = Annotated[bool, Option("--overwrite", help="Replace an earlier result.")]
Resume = Annotated[bool, Option("--resume", help="Carry on where an interrupted run stopped.")]

Model = Annotated[str, Option("--model", help="A bundled model's name, or a .safetensors or .onnx file.")]
MinScore = Annotated[float, Option("--min-score", min=0, max=1, help="Leave out detections that are less sure.")]
Device = Annotated[str, Option("--device", help="auto, cpu, cuda, cuda:1, ...")]
Size = Annotated[int | None, Option("--size", help="The longer side that the model sees. Smaller is faster.")]
