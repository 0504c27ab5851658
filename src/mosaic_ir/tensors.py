"""What every network shares: the choice of device, and weights that load strictly."""

from __future__ import annotations

import os
from collections.abc import Collection, Mapping
from typing import TypeVar

import numpy as np
import torch
from torch import nn

from mosaic_ir.errors import MosaicError

Layer = TypeVar("Layer", bound=nn.Module)


def choose_device(name: str = "auto") -> torch.device:
    if name == "auto":
        name = "cuda" if torch.cuda.is_available() else "cpu"
    if name == "cuda":
        name = f"cuda:{os.environ.get('LOCAL_RANK', 0)}"  # under a launcher, each process takes its own
    try:
        return torch.empty(0, device=name).device
    except (RuntimeError, AssertionError, ImportError) as error:
        raise MosaicError(f"device {name!r} cannot be used here. Choose auto, cpu, or a GPU such as cuda:0.") from error


def fast_at_bf16(device: torch.device) -> bool:
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return device.type == "cpu" and torch.cpu._is_avx512_bf16_supported()


def zero_init(layer: Layer) -> Layer:
    """A last layer that starts at zero, so that training begins from the sound guess that it corrects."""
    for parameter in layer.parameters():
        nn.init.zeros_(parameter)
    return layer


def weights_of(network: nn.Module, without: Collection[str] = ()) -> dict[str, np.ndarray]:
    """The network's state, in fp16 wherever that can hold the values."""

    def stored(value: torch.Tensor) -> np.ndarray:
        halve = value.is_floating_point() and value.ndim > 1 and value.abs().max() < torch.finfo(torch.half).max
        return (value.half() if halve else value).cpu().contiguous().numpy()

    return {key: stored(value) for key, value in network.state_dict().items() if key not in without}


def load_weights(
    network: nn.Module, weights: Mapping[str, np.ndarray], source: object, without: Collection[str] = ()
) -> None:
    """Fill all of the network but the keys `without`. Weights that fit only in part are refused."""
    shapes = {key: tuple(value.shape) for key, value in network.state_dict().items() if key not in without}
    faults = {
        "missing": sorted(shapes.keys() - weights.keys()),
        "unexpected": sorted(weights.keys() - shapes.keys()),
        "of another shape": sorted(key for key in shapes.keys() & weights.keys() if weights[key].shape != shapes[key]),
        "not finite": sorted(key for key, value in weights.items() if not np.isfinite(value).all()),
    }
    if listed := [f"{len(keys)} {fault} ({', '.join(keys[:3])})" for fault, keys in faults.items() if keys]:
        raise MosaicError(f"{source} does not fit the network: weights {'; '.join(listed)}. Use the file as written.")
    network.load_state_dict({key: torch.tensor(value) for key, value in weights.items()}, strict=not without)
