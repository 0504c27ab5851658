"""Measures one R-JPEG with DJI's Thermal SDK, through the calls that its dirp_api.h documents.

Run as a program of its own, with the standard library alone: the SDK prints, and crashes on some files.
Arguments: the library and the overrides as JSON. In: the file. Out: a line of JSON, then float32 degrees.
"""

import ctypes
import json
import math
import os
import sys
from typing import Any

SETTINGS = ("distance", "humidity", "emissivity", "reflected", "air")  # SDKs before 1.5 know the first four


def measure(sdk: ctypes.CDLL, data: bytes, overrides: dict[str, float]) -> tuple[dict[str, Any], bytes]:
    handle, size_wh = ctypes.c_void_p(), (ctypes.c_int32 * 2)()
    settings, limits = (ctypes.c_float * 5)(*[math.nan] * 5), (ctypes.c_float * 10)()
    status = (
        sdk.dirp_create_from_rjpeg(data, len(data), ctypes.byref(handle))
        or sdk.dirp_get_rjpeg_resolution(handle, size_wh)
        or sdk.dirp_get_measurement_params(handle, settings)
    )
    if status:
        return {"status": status}, b""
    ranges = dict.fromkeys(SETTINGS[:4], (-math.inf, math.inf))
    if hasattr(sdk, "dirp_get_measurement_params_range") and not sdk.dirp_get_measurement_params_range(handle, limits):
        stated = zip(SETTINGS, limits[::2], limits[1::2], strict=True)
        ranges = {name: (round(low, 4), round(high, 4)) for name, low, high in stated if low < high}
    if overrides.keys() & ranges.keys():
        for name in overrides.keys() & ranges.keys():
            settings[SETTINGS.index(name)] = overrides[name]
        status = sdk.dirp_set_measurement_params(handle, settings)
    degrees = (ctypes.c_float * (size_wh[0] * size_wh[1]))()
    status = status or sdk.dirp_measure_ex(handle, degrees, ctypes.sizeof(degrees))
    used = {name: value for name, value in zip(SETTINGS, settings, strict=True) if name in ranges}
    return {"status": status, "ranges": ranges, "settings": used, "size_hw": size_wh[::-1]}, bytes(degrees)


def main() -> None:
    with os.fdopen(os.dup(1), "wb") as out:
        os.dup2(2, 1)
        try:
            sdk = ctypes.CDLL(sys.argv[1])
            answer, degrees = measure(sdk, sys.stdin.buffer.read(), json.loads(sys.argv[2]))
        except (OSError, AttributeError) as error:
            answer, degrees = {"unusable": str(error)}, b""
        out.write(json.dumps(answer).encode() + b"\n" + degrees)


if __name__ == "__main__":
    main()
