"""data.yaml, which describes a YOLO data set. MOSAIC adds keys for how its pictures are read."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated, Literal

import yaml
from pydantic import BaseModel, BeforeValidator, Field, PositiveInt, ValidationError

from mosaic_ir.errors import MosaicError
from mosaic_ir.formats.labels.text import read_text
from mosaic_ir.formats.writing import write_bytes

YAML_SUFFIXES = (".yaml", ".yml")
_BANDS = {"ir": "thermal", "infrared": "thermal", "visible": "rgb", "vi": "rgb"}

Band = Literal["thermal", "rgb"]


def _in_order(names: object) -> object:
    if isinstance(names, dict) and set(names) != set(map(str, range(len(names)))):
        raise ValueError("the classes are not numbered 0, 1, 2, ...")
    return [names[str(index)] for index in range(len(names))] if isinstance(names, dict) else names


_Places = Annotated[list[str], BeforeValidator(lambda value: [value] if isinstance(value, str) else value)]


class DataYaml(BaseModel):
    names: Annotated[list[Annotated[str, Field(min_length=1)]], BeforeValidator(_in_order)] = []
    path: str = "."
    train: _Places = []  # each a folder of pictures, one picture, or a file that lists them
    val: _Places = []
    test: _Places = []
    kpt_shape: tuple[PositiveInt, PositiveInt] | None = None
    band: Annotated[Band, BeforeValidator(lambda word: _BANDS.get(str(word).lower(), str(word).lower()))] | None = None
    palette: str | None = None
    black_hot: bool = False

    @property
    def keypoint_values(self) -> int:
        return self.kpt_shape[0] * self.kpt_shape[1] if self.kpt_shape else 0


def read_data_yaml(path: Path) -> DataYaml:
    try:
        content = yaml.load(read_text(path), yaml.BaseLoader) or {}  # all text: a class may be called `no`
        if isinstance(content, dict):
            content = {key: value for key, value in content.items() if value not in ("", "null", "~")}
        return DataYaml.model_validate(content)
    except yaml.YAMLError as error:
        raise MosaicError(f"{path} is not YAML: {' '.join(str(error).split())}. Mend it.") from error
    except ValidationError as error:
        key, cause = (error.errors()[0]["loc"] or ("names",))[0], error.errors()[0]["msg"]
        cause = "it is thermal or visible" if key == "band" else cause.removeprefix("Value error, ")
        raise MosaicError(f"{path} has no readable `{key}` ({cause}). Mend it.") from error


def write_data_yaml(path: Path, classes: Sequence[str], lists: Mapping[str, str], comment: str) -> None:
    content = {**lists, "names": dict(enumerate(classes))}
    write_bytes(path, f"# {comment}\n{yaml.safe_dump(content, sort_keys=False, allow_unicode=True)}".encode())
