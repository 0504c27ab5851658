"""ViT weights that still equal the hub's are named in a model file, and not stored."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from typing import Any

import numpy as np
from torch import Tensor

from mosaic_ir.errors import MosaicError
from mosaic_ir.models.model_file import ModelFile
from mosaic_ir.perception.pretrained import Weights, checksum, hub_weights

VIT = "backbone.vit."


def named_weights(state: Mapping[str, Tensor], repository: str | None) -> tuple[dict[str, Any], Collection[str]]:
    hub = _shareable(repository) if repository else {}
    if hub and all(np.array_equal(value, state[key].cpu().numpy()) for key, value in hub.items()):
        return {"vit": {"hub": repository, "sha256": checksum(hub)}}, hub.keys()
    return {}, ()


def all_weights(file: ModelFile, source: object) -> Weights:
    if not (named := file.config.get("vit")):
        return file.weights
    hub = _shareable(named["hub"])
    if checksum(hub) != named["sha256"]:
        raise MosaicError(
            f"the ViT found is not the {named['hub']} that {source} was trained on. Fetch that file again."
        )
    return hub | file.weights


def _shareable(repository: str) -> Weights:
    """The patch embedding is resampled, and so always stored."""
    return {VIT + key: value for key, value in hub_weights(repository).items() if not key.startswith("patch.")}
