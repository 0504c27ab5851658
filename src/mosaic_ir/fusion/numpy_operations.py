"""What the default fusion needs of NumPy, OpenCV and SciPy to run without PyTorch."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

import cv2
import numpy as np
from scipy import fft

from mosaic_ir.fusion.weight_maps import CELL, DILATIONS, SCREENING


class NumpyOperations:
    """`weight_maps.Operations` on float32 arrays (H, W)."""

    def __init__(self, weights: Mapping[str, np.ndarray]) -> None:
        self._weights = {name: value.astype(np.float32) for name, value in weights.items()}

    def log(self, values: np.ndarray) -> np.ndarray:
        return np.log(values)

    def sigmoid(self, values: np.ndarray) -> np.ndarray:
        return 0.5 + 0.5 * np.tanh(0.5 * values)

    def maximum(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        return np.maximum(first, second)

    def extend(self, values: np.ndarray, rows: int, columns: int) -> np.ndarray:
        return cv2.copyMakeBorder(values, 0, rows, 0, columns, cv2.BORDER_REPLICATE)

    def sobel_magnitude(self, values: np.ndarray) -> np.ndarray:
        across, down = (cv2.Sobel(values, -1, dx, 1 - dx, borderType=cv2.BORDER_REPLICATE) for dx in (1, 0))
        # The last bit of cv2.magnitude varies between calls, and the nearly hard choice would show it.
        return np.sqrt(across * across + down * down)

    def box_blur(self, values: np.ndarray, radius: int) -> np.ndarray:
        taps = np.full(2 * radius + 1, 1 / (2 * radius + 1), np.float32)
        return cv2.sepFilter2D(values, -1, taps, taps, borderType=cv2.BORDER_REPLICATE)

    def to_cells(self, values: np.ndarray) -> np.ndarray:
        return cv2.resize(values, None, fx=1 / CELL, fy=1 / CELL, interpolation=cv2.INTER_AREA)

    def to_pixels(self, cells: np.ndarray) -> np.ndarray:
        return cv2.resize(cells, None, fx=CELL, fy=CELL)

    def predict(self, cues: Sequence[np.ndarray]) -> list[np.ndarray]:
        maps = np.stack(cues)
        for index, dilation in enumerate(DILATIONS):
            maps = np.maximum(self._convolve(maps, f"body.layers.{index}", dilation), 0)
        return list(self._convolve(maps, "body.exit", 0))

    def integrate(self, down: np.ndarray, across: np.ndarray) -> np.ndarray:
        source = np.zeros((len(across), down.shape[1]), np.float32)
        source[1:] = down
        source[:-1] -= down
        source[:, 1:] += across
        source[:, :-1] -= across
        # The cosine transform makes the Laplacian diagonal, with these eigenvalues.
        rows, columns = (2 - 2 * np.cos(np.arange(n, dtype=np.float32) * (np.pi / n)) for n in source.shape)
        spectrum = fft.dctn(source, overwrite_x=True)
        spectrum /= rows[:, None] + (columns + SCREENING)
        return fft.idctn(spectrum, overwrite_x=True)

    def _convolve(self, maps: np.ndarray, layer: str, dilation: int) -> np.ndarray:
        """One convolution of maps (C, H, W), as a matrix product for each row of the kernel: rows need no copy."""
        kernel, bias = self._weights[f"{layer}.weight"], self._weights[f"{layer}.bias"]
        _, height, width = maps.shape
        padded = np.pad(maps, ((0, 0), (dilation, dilation), (dilation, dilation)), "edge")
        shifts = [tap * dilation for tap in range(kernel.shape[-1])]
        taps = np.stack([padded[..., x : x + width] for x in shifts], axis=1).reshape(len(maps) * len(shifts), -1)
        products = np.repeat(bias[:, None], height * width, axis=1)
        for row, y in enumerate(shifts):
            products += kernel[:, :, row].reshape(len(kernel), -1) @ taps[:, y * width : (y + height) * width]
        return products.reshape(-1, height, width)
