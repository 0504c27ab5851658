"""`mosaic train`: from a recipe and data to a model."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import torch

from mosaic_ir import processes
from mosaic_ir.batch.folder import OutputFolder, output_folder
from mosaic_ir.errors import MosaicError
from mosaic_ir.formats.images import write_image
from mosaic_ir.formats.writing import write_bytes
from mosaic_ir.tensors import choose_device
from mosaic_ir.training.data_stamp import data_stamp
from mosaic_ir.training.loop import RESUME_FILE, Run
from mosaic_ir.training.migration import as_begun, to_rebuild
from mosaic_ir.training.recipe import Recipe
from mosaic_ir.training.recipe_file import dump_recipe
from mosaic_ir.training.state import read_state
from mosaic_ir.training.task import Task
from mosaic_ir.training.tasks import TASKS

RECIPE_FILE = "recipe.yaml"


def build_task(recipe: Recipe, data: Sequence[Path]) -> Task:
    if not data:
        raise MosaicError("there is nothing to train on. Give at least one data set.")
    torch.manual_seed(recipe.seed)
    return TASKS[recipe.task][1](recipe, list(data))


def train(
    recipe: Recipe,
    data: Sequence[Path],
    out: Path,
    device: str = "auto",
    overwrite: bool = False,
    resume: bool = False,
    *,
    recipe_file: Path | None = None,
    edit: Callable[[Task], object] | None = None,
) -> dict[str, float]:
    """The last validation's scores. `recipe_file` is where the recipe was read from; `edit` may change the task."""
    state = out / RESUME_FILE
    named = [value for _, value in recipe if isinstance(value, str) and value.endswith((".safetensors", ".pkl"))]
    with output_folder(out, [*data, *named], overwrite=overwrite, resume=True) as folder:
        if going_on := resume and state.exists():
            stored = read_state(state)
            recipe = as_begun(recipe, stored)
            task = build_task(to_rebuild(recipe, stored, out / "model.safetensors"), data)
        else:
            processes.on_first(lambda: _start_afresh(folder, resume))
            task = build_task(recipe, data)
        if edit:
            edit(task)
        run = Run(task, recipe, out, choose_device(device), data_stamp(recipe, data))
        if going_on:
            run.state.load(stored, state)
            del stored
        processes.wait()  # until every process has seen the folder as it was
        processes.on_first(lambda: _prepare(folder, run, going_on, recipe_file))
        scores = run.train()
    if processes.shard()[0] == 0:
        print(f"wrote {out / 'model.safetensors'}")
    return scores


def dry_run(recipe: Recipe, data: Sequence[Path], out: Path) -> None:
    """Show what a run would start from, and train nothing."""
    task = build_task(recipe, data)
    print(*task.describe(), sep="\n")
    task.begin_step(0)
    total = sum(parameter.numel() for parameter in task.parameters())
    at_first = sum(parameter.numel() for parameter in task.parameters() if parameter.requires_grad)
    in_all = sum(parameter.numel() for parameter, _ in task.rate_factors())
    print(f"parameters: {total:,}, of which {at_first:,} learn from the start and {in_all:,} by the end")
    print(f"steps: {recipe.total_steps(task.example_count):,} of {recipe.batch} examples")
    batch = task.draw(np.random.default_rng(recipe.seed), 0, min(recipe.batch, 8))
    with output_folder(out, data, resume=True):  # replaces an earlier preview, and removes nothing
        write_image(out / "batch.jpg", task.preview(batch))
    print(f"wrote {out / 'batch.jpg'}")


def _start_afresh(folder: OutputFolder, resume: bool) -> None:
    out = folder.path
    if (out / RESUME_FILE).exists() and not folder.overwrite:
        raise MosaicError(f"{out} holds an earlier run. Add --resume to go on or --overwrite to start again.")
    if any(out.glob("[!.]*.safetensors")) and not folder.overwrite:
        raise MosaicError(f"{out} holds a model, but no run to go on with. Choose another -o, or add --overwrite.")
    if folder.overwrite or not resume:  # a job that always says --resume also starts, and then removes nothing
        folder.start_afresh()


def _prepare(folder: OutputFolder, run: Run, going_on: bool, recipe_file: Path | None) -> None:
    out = folder.path
    results = [out / RESUME_FILE, *(out / f"{stem}.safetensors" for stem in run.task.model_files())]
    if going_on and not folder.ledger.files:  # release 0.1 kept no ledger
        for path in filter(Path.exists, results):
            folder.adopt(path, path)
    if not going_on:
        if recipe_file and recipe_file.resolve().is_relative_to(out.resolve()):
            folder.spared.add(recipe_file.resolve().relative_to(out.resolve()).as_posix())
        for path in results:  # so that no other run's model or state passes for this one's
            folder.vacate(path)
        users_own = (out / RECIPE_FILE).exists() and (
            RECIPE_FILE in folder.spared or not folder.ledger.vouches_for(RECIPE_FILE)
        )
        write_bytes(out / ("recipe-used.yaml" if users_own else RECIPE_FILE), dump_recipe(run.recipe))
    print(*run.task.describe(), *[f"Going on from the checkpoint of step {run.state.step}."] * going_on, sep="\n")
