"""Training, scoring and exporting a model, for programs. Each call does what the command of its name does."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from mosaic_ir.api.arguments import checked
from mosaic_ir.errors import MosaicError, Problem
from mosaic_ir.extras import require


@dataclass(frozen=True)
class TrainingRun:
    model: Path  # for load_model, evaluate and export
    scores: dict[str, float]  # of the last validation; empty where the data has no frames for one


@dataclass(frozen=True)
class Scores:
    scores: Mapping[str, float]  # with every band that the data has
    by_bands: Mapping[str, Mapping[str, float]]
    notes: Sequence[str]
    problems: Sequence[Problem]  # the frames that were left out


@checked
def train(
    recipe: Path | str,
    data: Path | str | Sequence[Path | str],
    out: Path | str | None = None,
    *,
    device: Any = "auto",
    resume: bool = False,
    overwrite: bool = False,
    edit_network: Callable[[Any], object] | None = None,
    **settings: Any,
) -> TrainingRun:
    """`settings` change the recipe, as in `steps=100` or `model={"dfs": False}`.

    `edit_network` gets the PyTorch module before the first step, and may change it in place.
    """
    require("train", "training")
    from mosaic_ir.jobs import train as job
    from mosaic_ir.training.recipe_file import read_recipe

    folder, plan = Path(out or Path("runs", Path(recipe).stem)), read_recipe(str(recipe), values=settings)
    edit = edit_network and (lambda task: edit_network(getattr(task, "network", task)))
    scores = job.train(plan, _paths(data), folder, str(device), overwrite, resume, recipe_file=Path(recipe), edit=edit)
    return TrainingRun(folder / "model.safetensors", scores)


@checked
def evaluate(
    model: Path | str | None = None,
    data: Path | str | None = None,
    out: Path | str | None = None,
    *,
    predictions: Path | str | None = None,
    split: str | None = None,
    bands: str | Sequence[str] = (),
    shift: int = 8,
    min_score: float = 0.5,
    size: int | None = None,
    device: Any = "auto",
    overwrite: bool = False,
) -> Scores:
    """Score a model, by default `street`, or another tool's `predictions`. Files are written only if `out` is given."""
    from mosaic_ir.jobs import eval as job

    if data is None:
        raise MosaicError('evaluate needs labelled frames, as in evaluate("street", data="site").')
    names = bands.replace(",", " ").split() if isinstance(bands, str) else bands
    trial = job.Trial(str(model) if model else None, _path(predictions), names, shift, size, str(device), min_score)
    evaluation, problems = job.evaluate(Path(data), split, trial, _path(out), overwrite)
    if evaluation is None:  # of several processes, only the first gets the scores
        return Scores({}, {}, [], [])
    first = evaluation.results[0]
    by_bands = {row.bands: row.scores for row in evaluation.results if row.time == first.time}
    return Scores(first.scores, by_bands, evaluation.notes, problems)


@checked
def export(
    model: Path | str,
    out: Path | str,
    *,
    int8: bool = False,
    data: Path | str | Sequence[Path | str] = (),
    size: int | None = None,
    overwrite: bool = False,
) -> Path:
    """Write `out`, an ONNX file, once it has agreed with the model on frames of `data`."""
    from mosaic_ir.jobs import export as job

    job.export(str(model), Path(out), size, int8, _paths(data), overwrite)
    return Path(out)


def _paths(given: Path | str | Sequence[Path | str]) -> list[Path]:
    return [Path(given)] if isinstance(given, Path | str) else list(map(Path, given))


def _path(given: Path | str | None) -> Path | None:
    return None if given is None else Path(given)
