"""A PyTorch module as an ONNX graph."""

from __future__ import annotations

import logging
import warnings
from collections.abc import Sequence
from typing import Any

import onnx
import torch
from torch import Tensor, nn

OPSET = 20


def trace(
    network: nn.Module, inputs: dict[str, Tensor], outputs: Sequence[str], free: dict[int, Any]
) -> onnx.ModelProto:
    """`free` names the axes, the same in every input, whose sizes may change."""
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"):  # the exporter's notes on its own internals
        program = torch.onnx.export(
            network.eval(),
            tuple(inputs.values()),
            input_names=list(inputs),
            output_names=list(outputs),
            dynamic_shapes=[free] * len(inputs),
            opset_version=OPSET,
            dynamo=True,
            verbose=False,
        )
    assert program is not None
    model = program.model_proto
    # The exporter notes source files on every node, and with them the user's folders.
    parts: tuple[Any, ...] = (
        model,
        model.graph,
        *model.graph.node,
        *model.graph.input,
        *model.graph.output,
        *model.graph.initializer,
    )
    for part in parts:
        del part.metadata_props[:]
    del model.graph.value_info[:]
    return model
