"""The few fields of ONNX's format that running a model needs, so that the `onnx` package is not needed for it.

The numbers are those of onnx.proto. Protobuf keeps every field that is not named here, and writes it back unchanged.
"""

from __future__ import annotations

from typing import Any

from google.protobuf import descriptor_pb2, message_factory

_Field = descriptor_pb2.FieldDescriptorProto
_MESSAGES = {  # a field's number and type; a list stands for a repeated field
    "Model": {"graph": (7, "Graph"), "metadata_props": (14, ["Entry"])},
    "Entry": {"key": (1, str), "value": (2, str)},
    "Graph": {
        "node": (1, ["Node"]),
        "initializer": (5, ["Tensor"]),
        "input": (11, ["Value"]),
        "output": (12, ["Value"]),
        "value_info": (13, ["Value"]),
    },
    "Node": {"output": (2, [str])},
    "Tensor": {"name": (8, str)},
    "Value": {"name": (1, str)},
}


def _model_type(messages: dict[str, Any]) -> Any:
    file = descriptor_pb2.FileDescriptorProto(name="outline.proto")
    for name, fields in messages.items():
        message = file.message_type.add(name=name)
        for key, (number, kind) in fields.items():
            label, kind = (_Field.LABEL_REPEATED, kind[0]) if isinstance(kind, list) else (_Field.LABEL_OPTIONAL, kind)
            typed = {"type": _Field.TYPE_STRING} if kind is str else {"type": _Field.TYPE_MESSAGE, "type_name": kind}
            message.field.add(name=key, number=number, label=label, **typed)
    return message_factory.GetMessages([file])["Model"]


Model = _model_type(_MESSAGES)
