"""An exported model on ONNX Runtime."""

from __future__ import annotations

from dataclasses import fields
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import TypeAdapter, ValidationError

from mosaic_ir.errors import MosaicError
from mosaic_ir.inference.backend import Contract, Raw
from mosaic_ir.models.onnx_file import header_of, open_session, read_onnx

INNER = "net_"  # starts the names of the network itself, between the graph's scaling and its decoding


class OnnxBackend:
    """Runs only the inner network, since the predictor scales a frame once for all of its tiles."""

    batch = 1

    def __init__(self, path: Path, device: str = "auto") -> None:
        model = read_onnx(path, "perception")
        try:
            self.contract = TypeAdapter(Contract).validate_python(header_of(model))
            self._input, self._outputs = _cut_to_network(model.graph)
        except (ValidationError, KeyError) as error:
            raise MosaicError(
                f"{path} was changed after its export. Give the file as `mosaic export` wrote it."
            ) from error
        self.session = open_session(model, device)
        self.hardware = f"ONNX Runtime's {self.session.get_providers()[0]}"

    def run(self, views: np.ndarray) -> list[Raw]:
        runs = (
            self.session.run(None, {self._input: np.ascontiguousarray(view.transpose(2, 0, 1)[None])}) for view in views
        )
        return [Raw(**{name: value[0] for name, value in zip(self._outputs, run, strict=True)}) for run in runs]


def _cut_to_network(graph: Any) -> tuple[str, list[str]]:
    """Remove the scaling and the decoding. Gives the name of the input that is left, and the fields of `Raw`."""
    known = {value.name.removeprefix(INNER): value for value in graph.value_info if value.name.startswith(INNER)}
    bands, outputs = known["bands"], [field.name for field in fields(Raw) if field.name in known]
    for parts, names in (
        (graph.node, [node.output[0] for node in graph.node]),
        (graph.initializer, [value.name for value in graph.initializer]),
    ):
        for index, name in reversed(list(enumerate(names))):
            if name == bands.name or not name.startswith(INNER):
                del parts[index]
    del graph.input[:], graph.output[:]
    graph.input.append(bands)
    graph.output.extend(known[name] for name in outputs)
    name = bands.name
    del graph.value_info[:]
    return name, outputs
