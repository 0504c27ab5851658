"""Models for programs: they take files as well as pairs."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator
from numbers import Real
from pathlib import Path
from typing import Any

from mosaic_ir.api.arguments import checked
from mosaic_ir.api.reading import read_pair
from mosaic_ir.errors import MosaicError, named_arguments
from mosaic_ir.inference import loading
from mosaic_ir.inference.predictor import Predictor
from mosaic_ir.pair import Pair
from mosaic_ir.results import Prediction

Frame = Pair | str | Path | tuple[str | Path, str | Path]  # a file with both bands, or (visible, thermal)


class Model(Predictor):
    @named_arguments
    def predict(self, pair: Frame, min_score: float = 0.5, tile: bool = True) -> Prediction:
        """A frame well above the model's size is also seen in tiles at its own resolution, unless `tile` is off."""
        return next(self.predict_many([pair], min_score, tile))[1]

    def predict_many(
        self, pairs: Iterable[Frame], min_score: float = 0.5, tile: bool = True
    ) -> Iterator[tuple[Pair, Prediction]]:
        """The same as `predict` on each, in order, and in batches where the device gains from them."""
        if not isinstance(min_score, Real):
            raise MosaicError(
                "min_score must be a number. Give two bands as one argument: a Pair, or a tuple of files."
            )
        if not 0 <= min_score <= 1:
            raise MosaicError(f"min_score must lie between 0 and 1, not {min_score}.")
        if isinstance(pairs, str) or not isinstance(pairs, Iterable):
            raise MosaicError("predict_many takes several pairs, such as those of read_pairs. For one, use predict.")
        return super().predict_many(map(_as_pair, pairs), min_score, tile)


@checked
def load_model(name: Path | str = "street", device: Any = "auto", size: int | None = None) -> Model:
    """A bundled model by its name, or a .safetensors or .onnx file. `size` is the longer side that it sees."""
    loaded = loading.load_model(name, str(device), size)
    return Model(loaded.backend, loaded.name, size)


def _as_pair(frame: object) -> Pair:
    if isinstance(frame, Pair):
        return frame
    files = frame if isinstance(frame, tuple | list) and len(frame) == 2 else [frame]
    if all(isinstance(file, str | os.PathLike) for file in files):
        return read_pair(*files)
    raise MosaicError(
        f"a model takes a Pair, a file, or (visible, thermal) files, not {type(frame).__name__}. "
        "Wrap arrays as Pair(rgb, thermal), with None for a missing band."
    )
