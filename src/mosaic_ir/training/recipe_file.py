"""Recipes as users give them: a bundled name or a YAML file, changed by `--set key=value`."""

from __future__ import annotations

import difflib
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, get_args

import yaml
from pydantic import BaseModel, ValidationError

from mosaic_ir.errors import MosaicError
from mosaic_ir.training.recipe import Recipe
from mosaic_ir.training.tasks import TASKS

BUNDLED = {path.stem: path for path in sorted((Path(__file__).parent / "recipes").glob("*.yaml"))}


class _Loader(yaml.SafeLoader):
    """PyYAML lets the last of two equal keys win in silence."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        keys = [key.value for key, _ in node.value]
        if repeated := [key for key in keys if keys.count(key) > 1]:
            raise yaml.YAMLError(f"the key {repeated[0]} stands twice")
        return super().construct_mapping(node, deep)


def read_recipe(name: str, changes: Sequence[str] = (), values: Mapping[str, Any] | None = None) -> Recipe:
    """`changes` are the words of --set, and `values` the same from a program."""
    path = BUNDLED.get(name, Path(name))
    if not path.is_file():
        raise MosaicError(f"no recipe {name}. Give a YAML file, or a bundled one: {', '.join(BUNDLED)}.")
    settings = _parse(path.read_bytes(), name)
    if isinstance(settings, dict) and (parent := str(settings.pop("like", ""))):
        if parent not in BUNDLED:
            raise MosaicError(f"{name} cannot be like {parent}. Name a bundled recipe: {', '.join(BUNDLED)}.")
        settings = read_recipe(parent).model_dump(mode="json", exclude_unset=True) | settings
    if not isinstance(settings, dict) or str(settings.get("task")) not in TASKS:
        raise MosaicError(f"{name} names no known task. Give it a line `task:` with one of {', '.join(TASKS)}.")
    kind = TASKS[settings["task"]][0]
    for key, value in (*map(_split, changes), *_flattened(values or {})):
        _apply(key, value, settings)
    try:
        return kind.model_validate(settings)
    except ValidationError as error:
        fault = error.errors()[0]
        key = ".".join(map(str, fault["loc"]))
        if fault["type"] == "extra_forbidden":
            raise MosaicError(f"{name}: there is no setting {key}. Did you mean {_nearest(key, kind)}?") from None
        setting = f"{key} = {fault['input']!r}: " if key and not isinstance(fault["input"], dict) else ""
        raise MosaicError(f"{name}: {setting}{fault['msg'].removeprefix('Value error, ')}.") from None


def dump_recipe(recipe: Recipe) -> bytes:
    return yaml.safe_dump(recipe.model_dump(mode="json"), sort_keys=False, default_flow_style=None, encoding="utf-8")


def _parse(text: bytes | str, source: str) -> Any:
    try:
        return yaml.load(text, _Loader)
    except yaml.reader.ReaderError:
        raise MosaicError(f"{source} is no text in UTF-8. Save it in that encoding.") from None
    except yaml.MarkedYAMLError as error:
        place = f", line {error.problem_mark.line + 1}," if error.problem_mark else ""
        raise MosaicError(f"{source}{place} is not valid YAML: {error.problem}.") from None
    except yaml.YAMLError as error:
        raise MosaicError(f"{source} is not valid YAML: {' '.join(str(error).split())}") from None


def _split(change: str) -> tuple[str, Any]:
    key, equals, value = change.partition("=")
    if not equals:
        raise MosaicError(f"--set {change} has no value. Write it as key=value, such as steps=100.")
    return key.strip(), _parse(value, f"--set {change}")


def _flattened(values: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in values.items():
        if isinstance(value, Mapping):
            yield from _flattened(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", str(value) if isinstance(value, Path) else value


def _apply(key: str, value: Any, settings: dict[str, Any]) -> None:
    if key == "task":
        raise MosaicError("the task of a recipe cannot be changed. Choose a recipe for that task.")
    if key == "steps":
        settings.pop("epochs", None)
    *parents, last = key.split(".")
    for parent in parents:
        if not isinstance(settings.get(parent), dict):
            settings[parent] = {}
        settings = settings[parent]
    settings[last] = value


def _nearest(key: str, kind: type[BaseModel]) -> str:
    def likeness(known: str) -> float:
        return max(difflib.SequenceMatcher(None, key, form).ratio() for form in (known, known.rpartition(".")[2]))

    return max(_keys(kind), key=likeness)


def _keys(kind: type[BaseModel]) -> Iterator[str]:
    for name, field in kind.model_fields.items():
        yield name
        for nested in (field.annotation, *get_args(field.annotation)):
            if isinstance(nested, type) and issubclass(nested, BaseModel):
                yield from (f"{name}.{key}" for key in _keys(nested))
