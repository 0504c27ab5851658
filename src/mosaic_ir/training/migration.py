"""How a run that release 0.1 began goes on."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from mosaic_ir.perception.config import Config
from mosaic_ir.training.recipe import Recipe
from mosaic_ir.training.tasks.perception_settings import PerceptionSettings

FIRST_MODELS: dict[str | None, dict[str, Any]] = {  # where they differed from the preset `small`
    "street": {"rois": 80, "candidates": 700, "proposals": 150},
    "saliency": {"size": 224, "square": True, "frame_factor": 1},
}


def as_begun(recipe: Recipe, stored: dict[str, Any]) -> Recipe:
    """A run keeps or drops old classes as it did at its start. Release 0.1 always dropped them."""
    if not stored["recipe"]["task"] == recipe.task == "perception":
        return recipe
    return recipe.model_copy(update={"only_new": stored["recipe"].setdefault("only_new", True)})


def to_rebuild(recipe: Recipe, stored: dict[str, Any], model: Path) -> Recipe:
    """The recipe that builds the stored run's network. In release 0.1, the bundled models had the paper's heads."""
    paper_heads = not any(name.startswith("network.neck.") for name in stored["weights"])
    if not (isinstance(recipe, PerceptionSettings) and recipe.start_from in FIRST_MODELS and paper_heads):
        return recipe
    if recipe.thaw_at == 1:  # the state lacks what never learns, so the ViT's tuning is in the run's model alone
        return recipe.model_copy(update={"start_from": str(model)})
    changes = Config.model_validate(FIRST_MODELS[recipe.start_from] | recipe.model.model_dump(exclude_unset=True))
    return recipe.model_copy(update={"start_from": None, "preset": "small", "model": changes})
