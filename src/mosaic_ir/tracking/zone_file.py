"""zones.yaml."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any

import cv2
import numpy as np
import yaml
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from mosaic_ir.classes import match_classes
from mosaic_ir.errors import MosaicError
from mosaic_ir.geometry import SizeHW
from mosaic_ir.tracking.zones import HEADINGS, Area, Direction, Line, Zones, crosses_itself

MAX_BYTES, MAX_PLACES, MAX_POINTS = 1 << 20, 100, 500  # of the file, of each kind, and of a polygon
MIN_ACROSS = 0.25  # the cosine between a line's direction and its normal

_Number = Annotated[float, Field(ge=-1e6, le=1e6)]
_Side = Annotated[float, Field(gt=0, le=1e6)]
_Names = Annotated[list[str], BeforeValidator(lambda given: given.split(",") if isinstance(given, str) else given)]


class _Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", str_strip_whitespace=True, allow_inf_nan=False)


class _Place(_Strict):
    name: str = ""
    points: list[tuple[_Number, _Number]] = Field(min_length=3, max_length=MAX_POINTS)
    classes: _Names | None = None
    stay: float = Field(0, ge=0)


class _Zone(_Place):
    max_celsius: float | None = Field(None, gt=-273.15)


class _Line(_Place):
    points: list[tuple[_Number, _Number]] = Field(min_length=2, max_length=2)
    direction: Annotated[Direction, BeforeValidator(lambda given: str(given).strip().lower())] = "both"


class _Stored(_Strict):
    size: tuple[_Side, _Side] | None = None
    zones: list[_Zone] = Field([], max_length=MAX_PLACES)
    lines: list[_Line] = Field([], max_length=MAX_PLACES)
    ignore: list[_Place] = Field([], max_length=MAX_PLACES)


class _Loader(yaml.BaseLoader):
    """Every value stays text, so that a zone may be called No or 007. A key without a value counts as left out."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        seen = set()
        for key, _ in node.value:
            if str(key.value) in seen:
                raise yaml.MarkedYAMLError(problem=f"{key.value} is given twice", problem_mark=key.start_mark)
            seen.add(str(key.value))
        return {key: value for key, value in super().construct_mapping(node, deep).items() if value not in ("", "null")}


class ZoneFile:
    """Read and checked at once, so that a fault shows before any camera is opened. `classes` are the model's."""

    def __init__(self, path: Path, classes: Sequence[str]) -> None:
        self._path, self._stored = path, _parse(path)
        stored, names = self._stored, set()
        for kind, places in (("zone", stored.zones), ("line", stored.lines), ("ignored area", stored.ignore)):
            for number, place in enumerate(places, start=1):
                place.name = place.name or f"{kind} {number}"
                if (kind, place.name) in names:
                    raise self._fault(place, f"is the name of two {kind}s. Rename one.")
                names.add((kind, place.name))
                if place.classes:
                    place.classes = known_classes(place.classes, classes, f"{path}: {place.name}")
        if not names:
            raise MosaicError(f"{path} names no zones, lines or areas to ignore. Add one, or leave --zones out.")

    def on_grid(self, size_hw: SizeHW) -> Zones:
        stored, size_wh = self._stored, np.array(size_hw[::-1])
        places = [*stored.zones, *stored.lines, *stored.ignore]
        if stored.size is None and max(np.max(place.points) for place in places) <= 1:
            raise MosaicError(f"{self._path} has no point past pixel 1. If they are fractions, add `size: [1, 1]`.")
        scale = size_wh / (stored.size or size_wh)
        if stored.size and stored.size[0] != stored.size[1] and abs(scale[0] / scale[1] - 1) > 0.05:
            raise MosaicError(
                f"{self._path} was drawn on {stored.size[0]:g}x{stored.size[1]:g} pixels, and these frames of "
                f"{size_wh[0]}x{size_wh[1]} have another shape. Draw the zones again, or mend `size`."
            )

        def fields(place: _Place) -> dict[str, Any]:
            points = (np.array(place.points) * scale).astype(np.float32)
            if (points.min(0) > size_wh).any() or (points.max(0) < 0).any():
                frame = f"{size_wh[0]}x{size_wh[1]}"
                raise self._fault(place, f"lies outside the {frame} frame. Add the `size` that it was drawn on.")
            self._check_shape(place, points)
            return dict(place) | {"points": points, "classes": None if place.classes is None else tuple(place.classes)}

        return Zones(
            tuple(Area(**fields(zone)) for zone in stored.zones),
            tuple(Line(**fields(line)) for line in stored.lines),
            tuple(Area(**fields(area)) for area in stored.ignore),
        )

    def _check_shape(self, place: _Place, points: np.ndarray) -> None:
        if isinstance(place, _Line):
            if np.array_equal(*points):
                raise self._fault(place, "starts where it ends. Move one point.")
            heading = HEADINGS.get(place.direction)
            if heading and abs(Line(place.name, points).normal @ heading) < MIN_ACROSS:
                others = "up or down" if heading[0] else "left or right"
                raise self._fault(place, f"cannot be crossed going {place.direction}. Give {others}, or both.")
        elif crosses_itself(points.astype(np.float64)):
            raise self._fault(place, "crosses itself. List its corners in the order in which they go round.")
        elif cv2.contourArea(points) < 1:
            raise self._fault(place, "encloses nothing. Give three corners or more that are not in one line.")

    def _fault(self, place: _Place, text: str) -> MosaicError:
        return MosaicError(f"{self._path}: {place.name} {text}")


def known_classes(names: Sequence[str], classes: Sequence[str], where: str) -> list[str]:
    """As the model spells them. A class that it lacks would silently never raise an event."""
    found = []
    for name, index in zip(names, match_classes(names, classes), strict=True):
        if index is None:
            raise MosaicError(f"{where}: the model finds no {name!r}. Its classes are: {', '.join(classes) or 'none'}.")
        found.append(classes[index])
    return found


def _parse(path: Path) -> _Stored:
    way_out = "Mend it, or draw the zones in a report of `mosaic watch`."
    try:
        with path.open("rb") as file:
            data = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise MosaicError(f"cannot read {path}: {error.strerror}. Check the path after --zones.") from error
    if len(data) > MAX_BYTES:
        raise MosaicError(f"{path} is over {MAX_BYTES >> 20} MB, so it is no zones file. Check the path after --zones.")
    try:
        return _Stored.model_validate(yaml.load(data, _Loader) or {})
    except yaml.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        if b"\t" in data or "\u00a0".encode() in data:
            way_out = "The file has tabs or no-break spaces. Replace them with plain spaces."
        raise MosaicError(f"{path}{line}: {error.problem}. {way_out}") from error
    except (yaml.YAMLError, RecursionError) as error:
        raise MosaicError(f"{path} is no YAML text in UTF-8. Save it as that.") from error
    except ValidationError as error:
        raise MosaicError(f"{path}: {_worded(error)}. {way_out}") from error


def _worded(error: ValidationError) -> str:
    fault = min(error.errors(), key=lambda fault: fault["type"] != "extra_forbidden")  # a misspelt key explains most
    where = ", ".join(f"item {part + 1}" if isinstance(part, int) else part for part in fault["loc"]) or "the file"
    if fault["type"] == "extra_forbidden":
        models: dict[object, type[_Strict]] = {"zones": _Zone, "lines": _Line, "ignore": _Place}
        model = models.get(fault["loc"][0], _Stored)
        return f"{where}: no such key. The keys here are {', '.join(model.model_fields)}"
    if fault["type"] == "model_type":
        return f"{where} must hold keys with values, such as {'points' if fault['loc'] else 'zones'}:"
    value = f", not {fault['input'][:40]!r}" if isinstance(fault["input"], str) else ""
    return f"{where}: {fault['msg']}{value}"
