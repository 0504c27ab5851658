"""The options that commands share, each worded once."""

from pathlib import Path
from typing import Annotated

from typer import Option

Out = Annotated[Path, Option("-o", "--out", help="Where the results go.")]
Overwrite = Annotated[bool, Option("--overwrite", help="Replace an earlier result.")]
Resume = Annotated[bool, Option("--resume", help="Carry on where an interrupted run stopped.")]

Model = Annotated[str, Option("--model", help="A bundled model's name, or a .safetensors or .onnx file.")]
MinScore = Annotated[float, Option("--min-score", min=0, max=1, help="Leave out detections that are less sure.")]
Device = Annotated[str, Option("--device", help="auto, cpu, cuda, cuda:1, ...")]
Size = Annotated[int | None, Option("--size", help="The longer side that the model sees. Smaller is faster.")]
