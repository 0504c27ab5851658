"""A network to its model file and back. ViT weights that still equal the hub's are named there, and not stored."""

from __future__ import annotations

import numpy as np
from pydantic import ValidationError

from mosaic_ir.errors import MosaicError
from mosaic_ir.models.model_file import ModelFile
from mosaic_ir.models.tensors import load_weights, weights_of
from mosaic_ir.perception.config import Config
from mosaic_ir.perception.network import Mosaic
from mosaic_ir.perception.pretrained import Weights, checksum, hub_weights

KIND = "perception"
VIT = "backbone.vit."


def to_file(network: Mosaic) -> ModelFile:
    vit, state = network.backbone.vit, network.state_dict()
    repository = vit.shape.hub if vit else None
    hub = _shareable(repository) if repository else {}
    if not hub or not all(np.array_equal(value, state[key].cpu().numpy()) for key, value in hub.items()):
        return ModelFile(KIND, {"network": network.config.model_dump(mode="json")}, weights_of(network))
    config = {"network": network.config.model_dump(mode="json"), "vit": {"hub": repository, "sha256": checksum(hub)}}
    return ModelFile(KIND, config, weights_of(network, without=hub))


def config_of(file: ModelFile, source: object) -> Config:
    try:
        return Config.model_validate(file.config["network"])
    except (ValidationError, KeyError) as error:
        raise MosaicError(f"{source} has a configuration that this release cannot read. Upgrade mosaic-ir.") from error


def all_weights(file: ModelFile, source: object) -> Weights:
    if not (named := file.config.get("vit")):
        return file.weights
    hub = _shareable(named["hub"])
    if checksum(hub) != named["sha256"]:
        raise MosaicError(
            f"the ViT found is not the {named['hub']} that {source} was trained on. Fetch that file again."
        )
    return hub | file.weights


def from_file(file: ModelFile, source: object) -> Mosaic:
    network = Mosaic(config_of(file, source))
    load_weights(network, all_weights(file, source), source)
    return network.eval()


def _shareable(repository: str) -> Weights:
    """The patch embedding is resampled, and so always stored."""
    return {VIT + key: value for key, value in hub_weights(repository).items() if not key.startswith("patch.")}
