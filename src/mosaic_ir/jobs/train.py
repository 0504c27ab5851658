"""`mosaic train`: from a recipe and data to a model."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch

from mosaic_ir.errors import MosaicError
from mosaic_ir.formats.images import write_image
from mosaic_ir.formats.writing import DRAFTS, claim_output, write_bytes
from mosaic_ir.models.tensors import choose_device
from mosaic_ir.processes import shard, wait
from mosaic_ir.training.loop import RESUME_FILE, Run
from mosaic_ir.training.recipe import Recipe
from mosaic_ir.training.recipe_file import dump_recipe
from mosaic_ir.training.task import Task
from mosaic_ir.training.tasks import TASKS


def build_task(recipe: Recipe, data: Sequence[Path]) -> Task:
    torch.manual_seed(recipe.seed)
    return TASKS[recipe.task][1](recipe, list(data))


def train(recipe: Recipe, data: Sequence[Path], out: Path, device: str, overwrite: bool, resume: bool) -> None:
    state, models = out / RESUME_FILE, list(out.glob("[!.]*.safetensors"))
    going_on = resume and state.exists()
    if state.exists() and not (resume or overwrite):
        raise MosaicError(f"{out} holds an earlier run. Add --resume to go on or --overwrite to start again.")
    if models and not (going_on or overwrite):
        raise MosaicError(f"{out} holds a model, but no run to go on with. Choose another -o, or add --overwrite.")
    named = [value for _, value in recipe if isinstance(value, str) and value.endswith((".safetensors", ".pkl"))]
    claim_output(out, [*data, *named], overwrite=overwrite, resume=resume)
    run = Run(build_task(recipe, data), recipe, out, choose_device(device))
    if going_on:
        run.state.load(state)
    wait()  # until every process has seen the folder as it was
    if shard()[0] == 0:
        for draft in out.glob(DRAFTS):  # left by a run that was killed while writing
            draft.unlink()
        if not going_on:
            for stale in (state, *(out / f"{stem}.safetensors" for stem in run.task.model_files())):
                stale.unlink(missing_ok=True)
        write_bytes(out / "recipe.yaml", dump_recipe(recipe))
        print(*run.task.describe(), sep="\n")
    run.train()
    if shard()[0] == 0:
        print(f"wrote {out / 'model.safetensors'}")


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
    write_image(out / "batch.jpg", task.preview(task.draw(np.random.default_rng(recipe.seed), 0, min(recipe.batch, 8))))
    print(f"wrote {out / 'batch.jpg'}")
