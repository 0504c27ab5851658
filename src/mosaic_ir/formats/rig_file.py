"""rig.json."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, FiniteFloat, PositiveInt, ValidationError

from mosaic_ir.errors import MosaicError
from mosaic_ir.formats.images import read_file
from mosaic_ir.formats.writing import write_bytes
from mosaic_ir.rig import Basis, Rig

_Row = tuple[FiniteFloat, FiniteFloat, FiniteFloat]


class _Stored(BaseModel):
    format_version: Literal[1]
    thermal_from_rgb: tuple[_Row, _Row, _Row]
    rgb_hw: tuple[PositiveInt, PositiveInt]
    thermal_hw: tuple[PositiveInt, PositiveInt]
    basis: Basis = "given"
    confidence: float | None = None
    distortion: float = 0.0


def read_rig(path: Path) -> Rig:
    way_out = "Give a rig.json that `mosaic align` of this release wrote."
    data = read_file(path)
    try:
        stored = _Stored.model_validate(json.loads(data))
        return Rig(**stored.model_dump(exclude={"format_version"}))
    except ValidationError as error:
        fault = error.errors()[0]
        raise MosaicError(
            f"{path} is no rig ({'.'.join(map(str, fault['loc']))}: {fault['msg']}). {way_out}"
        ) from error
    except (ValueError, RecursionError, MosaicError) as error:
        raise MosaicError(f"{path} is no rig ({error}). {way_out}") from error


def write_rig(path: Path, rig: Rig) -> None:
    stored = _Stored.model_validate(
        vars(rig) | {"format_version": 1, "thermal_from_rgb": rig.thermal_from_rgb.tolist()}
    )
    write_bytes(path, stored.model_dump_json(indent=2).encode() + b"\n")
