"""The names of devices, checked without PyTorch."""

from __future__ import annotations

from mosaic_ir.errors import MosaicError


def check_device(device: object) -> None:
    if not isinstance(device, str) or device.partition(":")[0] not in ("auto", "cpu", "cuda", "mps", "xpu"):
        raise MosaicError(f"there is no device {device!r}. Give a name such as 'cpu' or 'cuda'.")
