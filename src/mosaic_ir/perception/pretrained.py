"""Pretrained ViT weights, from the Hugging Face hub or a folder, under the names that `ViT` uses."""

from __future__ import annotations

import hashlib
import os
import re
from collections.abc import Mapping
from pathlib import Path

import numpy as np
import safetensors
import safetensors.numpy
import torch

from mosaic_ir.errors import MosaicError
from mosaic_ir.perception import resnet
from mosaic_ir.perception.config import PATCH
from mosaic_ir.perception.pool import Pool
from mosaic_ir.perception.separable import refactored
from mosaic_ir.perception.vit import LOW_RANK, ViT
from mosaic_ir.tensors import load_weights

FOLDER_VARIABLE = "MOSAIC_VIT_DIR"
FILE = "model.safetensors"
# Beside the visible band, heat enters the ViT as orange. As grey it would cancel whatever is dark and warm.
HEAT_COLOUR = (1.1, 0.55, -0.15)
REVISIONS = {
    "timm/vit_small_patch14_dinov2.lvd142m": "4610ca143709d58a633b6397a74412c2c3842454",
    "timm/vit_base_patch14_dinov2.lvd142m": "4685c99dabffe5affac90bd99dbffd25801ae58d",
    "facebook/sam-vit-base": "70c1a07f894ebb5b307fd9eaaee97b9dfc16068f",
    resnet.HUB: "bbd144b3e5565108aad885f145491d11bc6ce807",
}

Weights = dict[str, np.ndarray]

# From timm's, SAM's and detectron2's names to ours, applied in order.
_RENAMES = {
    r"^layers\.": "blocks.",
    r"layer_norm": "norm",
    r"mlp\.(?:fc|lin)": "fc",
    r"attn\.rel_pos_h": "relative.rows",
    r"attn\.rel_pos_w": "relative.columns",
    r"attn\.": "",
    r"ls1\.gamma": "proj.gain",
    r"ls2\.gamma": "fc2.gain",
    r"patch_embed\.(?:projection|proj)": "patch",
    r"pos_embed": "positions",
    r"cls_token": "prefix",
}


def hub_weights(repository: str) -> Weights:
    path = _locate(repository)
    try:
        with safetensors.safe_open(path, "numpy") as file:
            keys = file.keys()
            if encoder := [key for key in keys if key.startswith("vision_encoder.")]:  # SAM holds more than its ViT
                keys = [key for key in encoder if ".neck." not in key]
            return our_names({key.removeprefix("vision_encoder."): file.get_tensor(key) for key in keys})
    except (safetensors.SafetensorError, KeyError) as error:
        raise MosaicError(
            f"{path} is damaged or holds no ViT ({error}). Delete it, and fetch {repository} again."
        ) from error


def our_names(foreign: Weights) -> Weights:
    weights = {}
    for key, value in foreign.items():
        for pattern, replacement in _RENAMES.items():
            key = re.sub(pattern, replacement, key)
        weights[key] = value
    if (table := weights["positions"]).ndim == 3:  # a row for the class token, then the square of patches
        side = round((table.shape[1] - 1) ** 0.5)
        weights["positions"] = table[:, 1:].reshape(1, side, side, -1)
        if "prefix" in weights:
            weights["prefix"] = weights["prefix"] + table[:, :1]
    return weights


def checksum(weights: Mapping[str, np.ndarray]) -> str:
    digest = hashlib.sha256()
    for key in sorted(weights):
        digest.update(np.ascontiguousarray(weights[key]).data)
    return digest.hexdigest()


def initialise_pool(pool: Pool) -> None:
    """Fill a residual pool from ResNet-18, and let its fusion start as the mean of the two bands' features."""
    theirs = safetensors.numpy.load_file(_download(resnet.HUB))
    names, weights = resnet.layer_names(), {}
    for key in pool.state_dict():
        layer, _, part = key.rpartition(".")
        if layer in names:
            weights[key] = theirs[f"{names[layer]}.{part}"]
    weights["thermal_stem.0.weight"] = weights["thermal_stem.0.weight"].sum(1, keepdims=True)
    weights = refactored(weights, pool.state_dict())
    load_weights(pool, weights, resnet.HUB, without=pool.state_dict().keys() - weights.keys())
    for name, parameter in pool.fusion.named_parameters():
        if name.startswith(("rgb", "thermal")):
            torch.nn.init.dirac_(parameter)
        elif name.endswith("norm.bias"):
            torch.nn.init.constant_(parameter, 1.0)  # GELU then passes most of what the stems give


def initialise(vit: ViT, weights: Weights, source: object) -> None:
    """Fill a new ViT strictly. Its patch embedding is resampled to 16 pixels and fitted to the bands that it sees."""
    colour = torch.tensor(weights["patch.weight"])
    if colour.shape[-1] != PATCH:
        from timm.layers import resample_patch_embed

        colour = resample_patch_embed(colour, [PATCH, PATCH])
    both = vit.patch.in_channels == 4
    heat = (colour * torch.tensor(HEAT_COLOUR if both else (1.0, 1.0, 1.0))[:, None, None]).sum(1, keepdim=True)
    kernel = torch.cat([colour * 0.8 if both else colour, heat], 1)[:, vit.bands]
    low_rank = [key for key in vit.state_dict() if key.endswith(LOW_RANK)]
    load_weights(vit, weights | {"patch.weight": kernel.numpy()}, source, without=low_rank)


def _locate(repository: str) -> Path:
    if folder := os.environ.get(FOLDER_VARIABLE):
        if not Path(folder, FILE).is_file():
            raise MosaicError(
                f"{FOLDER_VARIABLE} is {folder}, which holds no {FILE}. Put that file of {repository} there."
            )
        return Path(folder, FILE)
    return _download(repository)


def _download(repository: str) -> Path:
    import huggingface_hub

    revision = REVISIONS[repository]
    # A cached copy is used without asking the hub, so that nothing waits for a network after the first run.
    if isinstance(cached := huggingface_hub.try_to_load_from_cache(repository, FILE, revision=revision), str):
        return Path(cached)
    try:
        return Path(huggingface_hub.hf_hub_download(repository, FILE, revision=revision))
    except Exception as error:  # the hub's client passes on whatever its HTTP library raises
        raise MosaicError(
            f"cannot download {repository} from the Hugging Face hub ({type(error).__name__}). Connect once, "
            f"or copy its {FILE} into a folder and set {FOLDER_VARIABLE} to that folder."
        ) from error
