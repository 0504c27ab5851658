"""Eight-bit weights and activations for the ViT's linear layers, which hold most of the arithmetic."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path

import numpy as np
import onnx
import torch
from onnxruntime.quantization import QuantType, quantize_dynamic
from torch import Tensor, nn

from mosaic_ir.perception.network import Mosaic
from mosaic_ir.perception.vit import Block


@torch.no_grad()
def even_out(network: Mosaic, views: Iterable[np.ndarray]) -> None:
    """Move the range of outlying channels from activations into weights (SmoothQuant). The outputs do not change.

    All channels of an activation share one 8-bit scale, so a single large one would leave few levels to the rest.
    """
    blocks = [module for module in network.modules() if isinstance(module, Block)]
    peaks: dict[nn.Module, Tensor] = {}

    def note(layer: nn.Module, inputs: tuple[Tensor]) -> None:
        peaks[layer] = inputs[0].abs().flatten(0, -2).amax(0).clamp(min=peaks.get(layer, 1e-3))

    hooks = [layer.register_forward_pre_hook(note) for block in blocks for layer in (block.qkv, block.proj, block.fc1)]
    for view in views:
        network.backbone(torch.from_numpy(view))
    for hook in hooks:
        hook.remove()
    for block in blocks:
        for before, layer in ((block.qkv, block.proj), (block.norm1, block.qkv), (block.norm2, block.fc1)):
            scale = (peaks[layer] / layer.weight.abs().amax(0).clamp(min=1e-3)).sqrt()
            layer.weight *= scale
            values = slice(-len(scale), None)  # the last third of qkv, and all of a norm
            before.weight[values].movedim(0, -1).div_(scale)
            before.bias[values] /= scale


def quantise_linear_layers(source: onnx.ModelProto, target: Path, width: int) -> None:
    """Their activations' ranges are found anew for each frame (dynamic quantisation)."""
    large = {value.name for value in source.graph.initializer if len(value.dims) == 2 and min(value.dims) >= width}
    quantize_dynamic(
        source,
        target,
        ["MatMul"],
        per_channel=True,
        reduce_range=True,  # seven-bit weights, because CPUs without VNNI overflow on eight
        weight_type=QuantType.QInt8,
        nodes_to_quantize=[
            node.name for node in source.graph.node if node.op_type == "MatMul" and node.input[1] in large
        ],
    )
