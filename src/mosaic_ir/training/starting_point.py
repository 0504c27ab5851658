"""The network that a perception run starts from: a pretrained ViT, an earlier model, or ViTDet's checkpoint."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import ValidationError

from mosaic_ir.classes import match_classes
from mosaic_ir.errors import MosaicError
from mosaic_ir.models.model_file import ModelFile, read_model
from mosaic_ir.perception import pretrained, resnet, vitdet
from mosaic_ir.perception.config import PRESETS, Config
from mosaic_ir.perception.network import Mosaic
from mosaic_ir.perception.pretrained import Weights
from mosaic_ir.perception.separable import refactored
from mosaic_ir.perception.vit import LOW_RANK
from mosaic_ir.tensors import load_weights

HEADS = ("detector.", "segmenter.", "saliency.")


def starting_network(preset: str, changes: dict[str, Any], start_from: str | None) -> tuple[Mosaic, str]:
    """The network, and a line that says where its weights came from."""
    if start_from is None:
        return _from_hub(_config(PRESETS[preset] | changes))
    if start_from.endswith(".pkl"):
        return _from_vitdet(_config(PRESETS[preset] | {"vit": "vitdet-base"} | changes), start_from)
    return _from_model(changes, start_from)


def earlier_model(start_from: str | None) -> ModelFile | None:
    return read_model(start_from, Mosaic.kind) if start_from and not start_from.endswith(".pkl") else None


def is_classifier(key: str) -> bool:
    """Whether that weight of a head has a row for each class."""
    return bool({"classes", "auxiliary"} & {*key.split(".")})


def _config(settings: dict[str, Any]) -> Config:
    try:
        return Config(**settings)
    except ValidationError as error:  # each change was checked alone, but not with what it changes
        raise MosaicError(f"model: {error.errors()[0]['msg'].removeprefix('Value error, ')}.") from None


def _from_vitdet(config: Config, start_from: str) -> tuple[Mosaic, str]:
    network = Mosaic(config)
    vit, detector = vitdet.read_checkpoint(Path(start_from))
    assert network.backbone.vit
    pretrained.initialise(network.backbone.vit, vit, start_from)
    if network.detector:
        fresh = {key: value.numpy() for key, value in network.detector.state_dict().items()}
        load_weights(
            network.detector, _with_rows(detector, fresh, vitdet.CLASSES, network.config.box_classes), start_from
        )
    return network, f"the ViT{' and the detector' * bool(network.detector)} from {start_from}"


def _from_model(changes: dict[str, Any], start_from: str) -> tuple[Mosaic, str]:
    file = read_model(start_from, Mosaic.kind)
    before = Mosaic.config_of(file, start_from)
    config = _config(before.model_dump() | changes)
    network = _from_hub(config)[0] if config.vit and not before.vit else Mosaic(config)
    fresh = {key: value.numpy() for key, value in network.state_dict().items()}
    weights = refactored(Mosaic.all_weights(file, start_from), fresh)
    if bool(config.vit) != bool(before.vit):  # a ViT leaves a trained pool, or joins it and at first changes nothing
        heads = {key: value for key, value in weights.items() if key.startswith(HEADS)}
        weights = {key: weights.get(key, value) for key, value in fresh.items() if not key.startswith(HEADS)} | heads
    elif config.rank != before.rank:
        weights = _folded(weights) | {key: value for key, value in fresh.items() if key.endswith(LOW_RANK)}
    kept = {key: value for key, value in weights.items() if not key.startswith(HEADS)}
    classes = [(getattr(before, kind), getattr(network.config, kind)) for kind in ("box_classes", "mask_classes")]
    for head, (old, new) in zip(HEADS, [*classes, (["salient"], ["salient"])], strict=True):
        own, earlier = (
            {key: value for key, value in each.items() if key.startswith(head)} for each in (fresh, weights)
        )
        kept |= _with_rows(earlier, own, old, new) if own and earlier else own
    load_weights(network, kept, start_from)
    return network, f"all from {start_from}, but for new classes and heads"


def _from_hub(config: Config) -> tuple[Mosaic, str]:
    network = Mosaic(config)
    if config.vit == "vitdet-base":
        raise MosaicError(f"ViTDet's weights are not on the hub. Download {vitdet.FILE}, and set start_from to it.")
    vit, adapter, parts = network.backbone.vit, network.backbone.adapter, []
    if vit and (repository := vit.shape.hub):
        pretrained.initialise(vit, pretrained.hub_weights(repository), repository)
        parts.append(f"the ViT from {repository}")
    if adapter and config.pool == "resnet" and (config.pool_width, *config.pyramid_widths[:2]) == resnet.WIDTHS:
        pretrained.initialise_pool(adapter.pool)
        parts.append(f"the pool from {resnet.HUB}")
    return network, ", ".join([*parts, "the rest random"]) if parts else "all random"


def _folded(weights: Weights) -> Weights:
    """The weights with their low-rank updates added in."""
    folded = {key: value for key, value in weights.items() if not key.endswith(LOW_RANK)}
    for layer in (key.removesuffix("up") for key in weights if key.endswith(".up")):
        update = weights[f"{layer}up"].astype(np.float32) @ weights[f"{layer}down"].astype(np.float32)
        folded[f"{layer}weight"] = weights[f"{layer}weight"] + update
    return folded


def _with_rows(earlier: Weights, fresh: Weights, old: Sequence[str], new: Sequence[str]) -> Weights:
    """The earlier head, its classifiers cut to the new classes. A class that it lacks starts as their mean."""
    weights = dict(earlier)
    for key in fresh.keys() & earlier.keys():
        if is_classifier(key):
            weights[key] = rows = np.array(fresh[key])
            background = [len(old)] * (len(rows) - len(new))  # the cascade's last row
            for row, source in enumerate([*match_classes(new, old), *background]):
                if earlier[key].shape[1:] == rows.shape[1:]:
                    rows[row] = earlier[key][: len(old)].mean(0) if source is None else earlier[key][source]
    return weights
