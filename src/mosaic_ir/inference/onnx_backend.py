"""An exported model on ONNX Runtime."""

from __future__ import annotations

from dataclasses import fields

import numpy as np
import onnx
from pydantic import TypeAdapter

from mosaic_ir.inference.backend import Contract, Raw
from mosaic_ir.models.onnx_file import header_of, open_session

INNER = "net_"  # starts the names of the network itself, between the graph's scaling and its decoding


class OnnxBackend:
    """Runs only the inner network, since the predictor scales a frame once for all of its tiles."""

    batch = 1

    def __init__(self, model: onnx.ModelProto, device: str = "auto") -> None:
        self.contract = TypeAdapter(Contract).validate_python(header_of(model))
        graph = model.graph
        known = {value.name.removeprefix(INNER): value for value in graph.value_info if value.name.startswith(INNER)}
        bands, outputs = known["bands"], [known[field.name] for field in fields(Raw) if field.name in known]
        nodes = [node for node in graph.node if node.output[0].startswith(INNER) and node.output[0] != bands.name]
        weights = [value for value in graph.initializer if value.name.startswith(INNER)]
        inner = onnx.helper.make_graph(nodes, "network", [bands], outputs, weights)
        self.session = open_session(
            onnx.helper.make_model(inner, opset_imports=model.opset_import, ir_version=model.ir_version), device
        )
        self.hardware = f"ONNX Runtime's {self.session.get_providers()[0]}"
        self._input, self._outputs = bands.name, [output.name.removeprefix(INNER) for output in outputs]

    def run(self, views: np.ndarray) -> list[Raw]:
        runs = (
            self.session.run(None, {self._input: np.ascontiguousarray(view.transpose(2, 0, 1)[None])}) for view in views
        )
        return [Raw(**{name: value[0] for name, value in zip(self._outputs, run, strict=True)}) for run in runs]
