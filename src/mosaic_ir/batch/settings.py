"""What a batch's results depend on, for --resume. Files count by their content, and their folders stay private."""

from __future__ import annotations

import hashlib
import os
from pathlib import Path

from mosaic_ir.models.model_file import find_model
from mosaic_ir.sources import Inputs


def model_settings(model: str) -> dict[str, object]:
    return {"model": Path(model).name, "model_sha256": None if model == "none" else digest(find_model(model))[:16]}


def input_settings(inputs: Inputs) -> dict[str, object]:
    return inputs.settings() | {"dji_sdk": bool(os.environ.get("MOSAIC_DJI_SDK"))}  # it turns DJI's counts into degrees


def digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
