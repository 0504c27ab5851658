"""Degrees from the user's own copy of DJI's Thermal SDK, which MOSAIC_DJI_SDK names."""

from __future__ import annotations

import json
import os
import subprocess
import sys
from functools import cache
from pathlib import Path

import numpy as np

from mosaic_ir.errors import MosaicError
from mosaic_ir.formats.dji.formula import Settings, check_ranges
from mosaic_ir.formats.images import read_file
from mosaic_ir.formats.radiometry import KELVIN, Overrides

VARIABLE = "MOSAIC_DJI_SDK"

_LIBRARY = "libdirp.dll" if sys.platform == "win32" else "libdirp.so"
_WORKER = Path(__file__).with_name("sdk_worker.py")
_PATIENCE_SECONDS = 120
_INCOMPLETE = (-15, -16)  # DIRP_ERROR_INVALID_INI and DIRP_ERROR_INVALID_SUB_DLL


class SdkRefusalError(Exception):
    """The SDK works, but gave no degrees for this file. The message completes "DJI's SDK ..."."""


def configured_library() -> Path | None:
    return _find_library(given) if (given := os.environ.get(VARIABLE)) else None


def measure(library: Path, path: Path, overrides: Overrides) -> tuple[np.ndarray, Settings]:
    """Degrees Celsius as stored, before any rotation, and the settings that the SDK used."""
    command = [sys.executable, "-I", "-S", str(_WORKER), str(library), json.dumps(overrides.given)]
    # The SDK loads its other libraries by their bare names.
    search = os.pathsep.join(filter(None, [str(library.parent), os.environ.get("LD_LIBRARY_PATH")]))
    try:
        done = subprocess.run(
            command,
            input=read_file(path),
            capture_output=True,
            cwd=library.parent,
            env={**os.environ, "LD_LIBRARY_PATH": search, "OMP_NUM_THREADS": "1"},
            timeout=_PATIENCE_SECONDS,
            check=False,
        )
    except subprocess.TimeoutExpired as error:
        raise SdkRefusalError("did not answer for this file") from error
    line, _, data = done.stdout.partition(b"\n")
    if done.returncode or not line:
        raise SdkRefusalError("crashed on this file")
    answer = json.loads(line)
    if "unusable" in answer or answer["status"] in _INCOMPLETE:
        cause = answer.get("unusable", "the libraries that belong beside it are missing or do not load")
        raise MosaicError(
            f"{VARIABLE} leads to {library}, which cannot be used: {cause}. "
            f"Unpack the whole SDK for this system, or unset {VARIABLE}."
        )
    check_ranges(overrides, answer.get("ranges", {}), path)
    if answer["status"]:
        what = f"this file with this {overrides.options}" if overrides.given and "ranges" in answer else "this file"
        raise SdkRefusalError(f"refused {what} (error {answer['status']})")
    degrees = np.frombuffer(data, np.float32).reshape(answer["size_hw"])
    return np.where(degrees > 0.01 - KELVIN, degrees, np.nan), Settings(**answer["settings"])


@cache
def _find_library(given: str) -> Path:
    """The library itself, or a folder above it. The SDK's download has one for 32 and one for 64 bits."""
    path = Path(given).expanduser().absolute()
    if path.is_file():
        return path
    other_build = "release_x86" if sys.maxsize > 2**32 else "release_x64"
    found = (each for depth in range(6) for each in sorted(path.glob("*/" * depth + _LIBRARY), reverse=True))
    if library := next((each for each in found if each.parent.name != other_build), None):
        return library
    raise MosaicError(
        f"{VARIABLE} is {given}, which holds no {_LIBRARY}. Set it to the folder of DJI's Thermal SDK, or unset it."
    )
