"""A network that is written as a model file, and rebuilt from it."""

from __future__ import annotations

from collections.abc import Collection
from functools import lru_cache
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np
import torch
from pydantic import BaseModel, ConfigDict, ValidationError
from torch import nn

from mosaic_ir.errors import MosaicError
from mosaic_ir.models.model_file import ModelFile, find_model, read_model
from mosaic_ir.tensors import choose_device, load_weights, weights_of


class NetworkConfig(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class StoredNetwork(nn.Module):
    kind: ClassVar[str]
    config_type: ClassVar[type[BaseModel]]
    config_key: ClassVar[str | None] = None  # where the file's config holds the network's, if it holds more than that

    def __init__(self, config: Any) -> None:
        super().__init__()
        self.config = config

    @classmethod
    def load(cls, name: str | Path, device: str = "cpu") -> Self:
        """A bundled model or a file, in eval mode."""
        return cls.from_file(read_model(name, cls.kind), name).to(choose_device(device))

    @classmethod
    def from_file(cls, file: ModelFile, source: object) -> Self:
        network = cls(cls.config_of(file, source))
        load_weights(network, cls.all_weights(file, source), source)
        return network.eval()

    @classmethod
    def config_of(cls, file: ModelFile, source: object) -> Any:
        try:
            return cls.config_type.model_validate(file.config[cls.config_key] if cls.config_key else file.config)
        except (ValidationError, KeyError) as error:
            raise MosaicError(
                f"{source} describes a network that this release cannot build. Upgrade mosaic-ir."
            ) from error

    @classmethod
    def all_weights(cls, file: ModelFile, source: object) -> dict[str, np.ndarray]:
        """Override this to add the weights that `named_weights` left out of the file."""
        return file.weights

    def named_weights(self) -> tuple[dict[str, Any], Collection[str]]:
        """Entries for the file's config that name weights kept elsewhere, and the keys of those weights."""
        return {}, ()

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
        config, (names, elsewhere) = self.config.model_dump(mode="json"), self.named_weights()
        config = {self.config_key: config} if self.config_key else config
        return ModelFile(self.kind, config | names, weights_of(self, without=elsewhere))


@lru_cache(maxsize=4)
def _loaded(kind: Any, path: Path, _modified: int, device: str) -> Any:
    return kind.load(path, device)
