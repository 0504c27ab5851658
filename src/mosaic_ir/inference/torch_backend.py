"""The network on PyTorch."""

from __future__ import annotations

import math
from pathlib import Path
from typing import Any

import numpy as np
import torch

from mosaic_ir.inference.backend import Contract, Raw
from mosaic_ir.models.compiling import compile_if_possible
from mosaic_ir.models.model_file import read_model
from mosaic_ir.perception.network import Mosaic
from mosaic_ir.tensors import choose_device, fast_at_bf16

GPU_BATCH = 8
LONG_JOB = 5000  # views, after which a GPU is likely to win back the time that compiling takes


class TorchBackend:
    def __init__(self, network: Mosaic, card: dict[str, Any] | None = None) -> None:
        config = network.config
        self.network = network
        self.contract = Contract(
            config.size, config.square, config.box_classes, config.mask_classes, config.saliency, card or {}
        )
        self.device = next(network.parameters()).device
        on_gpu = self.device.type == "cuda"
        self.batch = GPU_BATCH if on_gpu else 1
        self.bf16 = on_gpu and fast_at_bf16(self.device)
        name = torch.cuda.get_device_name(self.device) if on_gpu else self.device
        self.hardware = f"PyTorch {torch.__version__}, {name}, {'bf16' if self.bf16 else 'fp32'}"
        self._until_compiled = LONG_JOB if on_gpu else math.inf

    @classmethod
    def load(cls, name: str | Path, device: str) -> TorchBackend:
        file, place = read_model(name, Mosaic.kind), choose_device(device)
        return cls(Mosaic.from_file(file, name).merged().to(place), file.card)

    def run(self, views: np.ndarray) -> list[Raw]:
        self._until_compiled -= len(views)
        if self._until_compiled < 0:
            compile_if_possible(self.network.compile_parts, self.device)
            self._until_compiled = math.inf
        with torch.inference_mode(), torch.autocast(self.device.type, torch.bfloat16, enabled=self.bf16):
            outputs = self.network(torch.from_numpy(views).to(self.device).permute(0, 3, 1, 2))
        arrays = {name: value.cpu().numpy() for name, value in outputs.items()}
        return [Raw(**{name: value[index] for name, value in arrays.items()}) for index in range(len(views))]
