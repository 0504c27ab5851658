from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from mosaic_ir.cli.options import Device, Overwrite, Resume
from mosaic_ir.extras import require


def train(
    recipe: Annotated[str, Argument(help="A bundled recipe's name, or a YAML file.")],
    data: Annotated[
        list[Path], Option("--data", help="A data set's folder, or its data.yaml. Repeat it to train on several.")
    ],
    out: Annotated[Path | None, Option("-o", "--out", help="Where the run goes.", show_default="runs/RECIPE")] = None,
    changes: Annotated[list[str] | None, Option("--set", help="key=value: change one setting of the recipe.")] = None,
    only_new: Annotated[
        bool, Option("--only-new", help="Drop the starting model's classes that the data has no labels for.")
    ] = False,
    dry_run: Annotated[
        bool, Option("--dry-run", help="Show the weights, the counts and a batch; train nothing.")
    ] = False,
    device: Device = "auto",
    resume: Resume = False,
    overwrite: Overwrite = False,
) -> None:
    """Train a network from a recipe."""
    require("train", "`mosaic train`")
    from mosaic_ir.jobs import train as job
    from mosaic_ir.training.recipe_file import read_recipe

    settings = read_recipe(recipe, [*["only_new=true"] * only_new, *(changes or [])])
    folder = out or Path("runs", Path(recipe).stem)
    if dry_run:
        job.dry_run(settings, data, folder.with_name(f"{folder.name}-preview") if folder.name else folder / "preview")
    else:
        job.train(settings, data, folder, device, overwrite, resume, recipe_file=Path(recipe))
