"""Pretrained ViT weights, from the Hugging Face hub or a folder, under the names that `ViT` uses."""

from __future__ import annotations

import hashlib
import os
import re
from collections.abc import Mapping
from pathlib import Path

import numpy as np
import safetensors
import torch

from mosaic_ir.errors import MosaicError
from mosaic_ir.models.tensors import load_weights
from mosaic_ir.perception.config import PATCH
from mosaic_ir.perception.vit import LOW_RANK, ViT

FOLDER_VARIABLE = "MOSAIC_VIT_DIR"
FILE = "model.safetensors"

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


def initialise(vit: ViT, weights: Weights, source: object) -> None:
    """Fill a new ViT strictly. Its patch embedding is resampled to 16 pixels and fitted to the bands that it sees."""
    colour = torch.tensor(weights["patch.weight"])
    if colour.shape[-1] != PATCH:
        from timm.layers import resample_patch_embed

        colour = resample_patch_embed(colour, [PATCH, PATCH])
    kernel = torch.cat([colour, colour.sum(1, keepdim=True)], 1)[:, vit.bands]  # the sum equals a band repeated thrice
    if kernel.shape[1] == 4:
        kernel = kernel / 2**0.5  # two bands added keep the variance of one
    low_rank = [key for key in vit.state_dict() if key.endswith(LOW_RANK)]
    load_weights(vit, weights | {"patch.weight": kernel.numpy()}, source, without=low_rank)


def _locate(repository: str) -> Path:
    import huggingface_hub

    if folder := os.environ.get(FOLDER_VARIABLE):
        if not Path(folder, FILE).is_file():
            raise MosaicError(
                f"{FOLDER_VARIABLE} is {folder}, which holds no {FILE}. Put that file of {repository} there."
            )
        return Path(folder, FILE)
    # A cached copy is used without asking the hub, so that nothing waits for a network after the first run.
    if isinstance(cached := huggingface_hub.try_to_load_from_cache(repository, FILE), str):
        return Path(cached)
    try:
        return Path(huggingface_hub.hf_hub_download(repository, FILE))
    except Exception as error:  # the hub's client passes on whatever its HTTP library raises
        raise MosaicError(
            f"cannot download the ViT {repository} from the Hugging Face hub ({type(error).__name__}). Connect once, "
            f"or copy its {FILE} into a folder and set {FOLDER_VARIABLE} to that folder."
        ) from error
