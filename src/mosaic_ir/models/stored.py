"""What the three networks of the wide-angle paper share: each is rebuilt from its model file alone."""

from __future__ import annotations

from functools import lru_cache
from pathlib import Path
from typing import Any, ClassVar, Self

import torch
from pydantic import BaseModel, ConfigDict, ValidationError
from torch import nn

from mosaic_ir.errors import MosaicError
from mosaic_ir.models.model_file import ModelFile, find_model, read_model
from mosaic_ir.models.tensors import choose_device, load_weights, weights_of


class NetworkConfig(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class StoredNetwork(nn.Module):
    kind: ClassVar[str]
    config_type: ClassVar[type[NetworkConfig]]

    def __init__(self, config: Any) -> None:
        super().__init__()
        self.config = config

    @classmethod
    def load(cls, name: str | Path, device: str = "cpu") -> Self:
        """A bundled model or a file, in eval mode."""
        model = read_model(name, cls.kind)
        try:
            network = cls(cls.config_type.model_validate(model.config))
        except ValidationError as error:
            raise MosaicError(
                f"{name} describes a network that this release cannot build. Upgrade mosaic-ir."
            ) from error
        load_weights(network, model.weights, name)
        return network.to(choose_device(device)).eval()

    @classmethod
    def shared(cls, name: str | Path, device: str) -> Self:
        """Like `load`, but read only once for as long as the file stays the same."""
        path = find_model(name)
        kind: Any = cls  # mypy does not know that a class is hashable
        return _loaded(kind, path.resolve(), path.stat().st_mtime_ns, device)

    @classmethod
    def start(cls, origin: NetworkConfig | str) -> Self:
        """A new network from its configuration, or a trained one from its name."""
        return cls.load(origin) if isinstance(origin, str) else cls(origin)

    @property
    def device(self) -> torch.device:
        return next(self.parameters()).device

    def model_file(self) -> ModelFile:
        return ModelFile(self.kind, self.config.model_dump(mode="json"), weights_of(self))


@lru_cache(maxsize=4)
def _loaded(kind: Any, path: Path, _modified: int, device: str) -> Any:
    return kind.load(path, device)
