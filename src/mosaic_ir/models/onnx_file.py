"""ONNX files, opened on ONNX Runtime. A model here is one of `onnx`, or its outline from `onnx_schema`."""

from __future__ import annotations

import json
import os
from pathlib import Path
from typing import TYPE_CHECKING, Any

from google.protobuf.message import DecodeError

from mosaic_ir.errors import MosaicError
from mosaic_ir.models.onnx_schema import Model

if TYPE_CHECKING:
    import onnx
    import onnxruntime

FORMAT_VERSION = 1


def label(model: onnx.ModelProto, kind: str, facts: dict[str, Any]) -> None:
    model.metadata_props.add(key="mosaic", value=json.dumps({"format_version": FORMAT_VERSION, "kind": kind} | facts))


def header_of(model: onnx.ModelProto) -> dict[str, Any]:
    return json.loads({entry.key: entry.value for entry in model.metadata_props}.get("mosaic", "{}"))


def read_onnx(path: Path, kind: str | None = None) -> onnx.ModelProto:
    way_out = "Give a file that `mosaic export` wrote."
    try:
        model = Model.FromString(path.read_bytes())
        header = header_of(model)
    except OSError as error:
        raise MosaicError(f"cannot read {path}: {error.strerror}. {way_out}") from error
    except (DecodeError, ValueError) as error:
        raise MosaicError(f"{path} is damaged or is no ONNX file. {way_out}") from error
    if "kind" not in header:
        raise MosaicError(f"{path} is not a MOSAIC model. {way_out}")
    if header["format_version"] > FORMAT_VERSION:
        raise MosaicError(f"{path} was written by a newer release. Upgrade mosaic-ir to open it.")
    if kind not in (None, header["kind"]):
        raise MosaicError(f"{path} is a {header['kind']} model, but a {kind} model is needed here.")
    return model


def open_session(model: onnx.ModelProto, device: str = "auto") -> onnxruntime.InferenceSession:
    import onnxruntime

    kind, _, index = device.partition(":")
    has_cuda = "CUDAExecutionProvider" in onnxruntime.get_available_providers()
    if kind not in ("auto", "cpu") and not (kind == "cuda" and has_cuda):
        raise MosaicError(
            f"ONNX Runtime cannot use device {device!r}. Choose cpu, or install onnxruntime-gpu for cuda."
        )
    cuda = ("CUDAExecutionProvider", {"device_id": index or os.environ.get("LOCAL_RANK", "0")})
    options = onnxruntime.SessionOptions()
    options.log_severity_level = 3
    options.add_session_config_entry("session.force_spinning_stop", "1")  # between frames, readers need the cores
    threads = os.environ.get("OMP_NUM_THREADS", "")  # as PyTorch, and as torchrun expects
    options.intra_op_num_threads = int(threads) if threads.isdecimal() else 0
    providers = [cuda] * (has_cuda and kind != "cpu") + ["CPUExecutionProvider"]
    try:
        return onnxruntime.InferenceSession(model.SerializeToString(), options, providers)
    except Exception as error:  # ONNX Runtime's errors share no base class
        raise MosaicError(
            f"ONNX Runtime refuses the model: {' '.join(str(error).split())}. Export it again."
        ) from error
