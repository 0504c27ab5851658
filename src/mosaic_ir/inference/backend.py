"""What the predictor asks of PyTorch or of ONNX Runtime."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any, Protocol

import numpy as np


@dataclass(frozen=True)
class Contract:
    """What a model takes and gives."""

    size: int
    square: bool
    box_classes: tuple[str, ...]
    mask_classes: tuple[str, ...]
    saliency: bool
    card: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class Raw:
    """The network's outputs for one view, in that view's pixels. A head that the model lacks gives None."""

    boxes: np.ndarray | None = None  # (N, 4)
    scores: np.ndarray | None = None  # (N,)
    labels: np.ndarray | None = None  # (N,)
    mask_logits: np.ndarray | None = None  # (classes, H / 4, W / 4)
    saliency_logits: np.ndarray | None = None  # (1, H / 4, W / 4)


class Backend(Protocol):
    contract: Contract
    batch: int  # views that are best run together
    hardware: str

    def run(self, views: np.ndarray) -> list[Raw]:
        """From scaled bands (B, H, W, 4), with sides that are multiples of 32."""
