"""One safetensors file per network: its weights, and what is needed to rebuild and to judge it."""

from __future__ import annotations

import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import safetensors
import safetensors.numpy

from mosaic_ir.errors import MosaicError
from mosaic_ir.formats.writing import write_bytes

FORMAT_VERSION = 1
BUNDLED = Path(__file__).parent.parent / "weights"


@dataclass(frozen=True)
class ModelFile:
    kind: str  # "perception", "homography", "reconstruction" or "fusion"
    config: dict[str, Any]
    weights: dict[str, np.ndarray]
    card: dict[str, Any] = field(default_factory=dict)  # training data, recipe and measured scores


def find_model(name: str | Path) -> Path:
    """A bundled model by its name, or else a file."""
    bundled = {path.stem: path for path in BUNDLED.glob("*.safetensors")}
    path = bundled.get(str(name), Path(name))
    if not path.is_file():
        raise MosaicError(f"no model {name}. Give a model file, or a bundled one: {', '.join(sorted(bundled))}.")
    return path


def read_model(name: str | Path, kind: str | None = None) -> ModelFile:
    path = find_model(name)
    way_out = "Give a model.safetensors that `mosaic train` wrote."
    try:
        with safetensors.safe_open(path, "numpy") as file:
            header = json.loads((file.metadata() or {})["mosaic"])
            if header["format_version"] > FORMAT_VERSION:
                raise MosaicError(f"{path} was written by a newer release. Upgrade mosaic-ir to open it.")
            weights = {key: file.get_tensor(key) for key in file.keys()}  # noqa: SIM118 (not a dict)
            model = ModelFile(header["kind"], header["config"], weights, header["card"])
    except (safetensors.SafetensorError, OSError, ValueError) as error:
        raise MosaicError(f"{path} is damaged or is no model file ({error}). {way_out}") from error
    except (KeyError, TypeError) as error:
        raise MosaicError(f"{path} holds weights that are not a MOSAIC model. {way_out}") from error
    if kind not in (None, model.kind):
        raise MosaicError(f"{path} is a {model.kind} model, but a {kind} model is needed here.")
    return model


def write_model(path: Path, model: ModelFile) -> None:
    header = {"format_version": FORMAT_VERSION, "kind": model.kind, "config": model.config, "card": model.card}
    write_bytes(path, safetensors.numpy.save(model.weights, {"mosaic": json.dumps(header)}))
