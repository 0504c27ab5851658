"""Which models the paper's path runs. Choosing them imports no torch."""

from __future__ import annotations

from dataclasses import dataclass, fields
from pathlib import Path

from mosaic_ir.errors import MosaicError
from mosaic_ir.extras import require
from mosaic_ir.models.model_file import read_model


@dataclass(frozen=True)
class Networks:
    """For each kind of model, a file or the bundled one's name."""

    homography: str | Path = "homography"
    reconstruction: str | Path = "reconstruction"
    fusion: str | Path = "fusion"

    @property
    def files(self) -> list[Path]:
        return [model for model in vars(self).values() if isinstance(model, Path)]


def choose_networks(method: str, folder: str | Path | None) -> Networks:
    """The models in a training run's folder, known by their kind and not their name, and bundled ones for the rest."""
    if method == "network":
        require("train", "--method network")
    if folder is None:
        return Networks()
    if method != "network":
        raise MosaicError(f"--method {method} runs none of the networks in {folder}. Add --method network.")
    way_out = "Give --networks the folder that `mosaic train` wrote."
    if not isinstance(folder, str | Path) or not Path(folder).is_dir():
        raise MosaicError(f"{folder} is no folder. {way_out}")
    kinds = [field.name for field in fields(Networks)]
    found: dict[str, Path] = {}
    for path in sorted(Path(folder).glob("[!.]*.safetensors")):
        kind = read_model(path).kind
        if kind in found:
            raise MosaicError(f"{found[kind]} and {path.name} are both {kind} models. Move one of them away.")
        if kind in kinds:
            found[kind] = path
    if not found:
        raise MosaicError(f"{folder} holds no homography, reconstruction or fusion model. {way_out}")
    return Networks(**found)
