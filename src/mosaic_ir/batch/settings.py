"""What a batch's results depend on, for --resume. Files count by their content, and their folders stay private."""

from __future__ import annotations

import hashlib
from pathlib import Path

from mosaic_ir.models.model_file import find_model
from mosaic_ir.sources import Inputs


def model_settings(model: str) -> dict[str, object]:
    return {"model": Path(model).name, "model_sha256": None if model == "none" else digest(find_model(model))[:16]}


def input_settings(inputs: Inputs) -> dict[str, object]:
    return {
        "rig": _word_or_digest(inputs.rig),
        "black_hot": inputs.black_hot,
        "palette": _word_or_digest(inputs.palette),
        "emissivity": inputs.emissivity,
        "reflected": inputs.reflected,
    }


def _word_or_digest(setting: object) -> str | None:
    if setting is None:
        return None
    return digest(path)[:16] if (path := Path(str(setting))).is_file() else str(setting)


def digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
