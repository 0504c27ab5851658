"""layout.json: a layout as a file, for `mosaic stitch --layout`."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Annotated, Literal

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from mosaic_ir.errors import MosaicError
from mosaic_ir.formats.writing import write_bytes
from mosaic_ir.limits import MAX_VIEWS
from mosaic_ir.stitching.layout import MAX_CANVAS_SIDE, Cylinder, Layout, Placement, check_canvas

Side = Annotated[int, Field(gt=0, lt=2**15)]
Count = Annotated[int, Field(ge=0, lt=2**31)]
Row = tuple[float, float, float]


class _Strict(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False, extra="forbid")


class _Cylinder(_Strict):
    radius: Annotated[float, Field(gt=0)]
    centre_xy: tuple[float, float]


class _View(_Strict):
    index: Count
    name: str
    size_hw: tuple[Side, Side]
    canvas_from_view: tuple[Row, Row, Row]
    warp: list[list[tuple[float, float]]] | None


class _Seams(_Strict):
    size_hw: tuple[Side, Side]
    runs: list[tuple[Count, Count]]  # (owner, length), row after row


class _Layout(_Strict):
    format: Literal["mosaic-layout"]
    version: Literal[1]
    size_hw: tuple[Side, Side]
    view_count: Annotated[int, Field(le=MAX_VIEWS)]
    cylinder: _Cylinder | None
    views: Annotated[list[_View], Field(min_length=2)]
    seams: _Seams


def write_layout(path: Path, layout: Layout) -> None:
    owners, cylinder = layout.owners.ravel(), layout.placements[0].cylinder
    starts = np.flatnonzero(np.r_[True, owners[1:] != owners[:-1]])
    runs = np.column_stack([owners[starts], np.diff(starts, append=owners.size)])
    views = [
        _View(
            index=view.index,
            name=view.name,
            size_hw=view.size_hw,
            canvas_from_view=view.canvas_from_view.tolist(),
            warp=None if view.warp is None else view.warp.astype(float).round(2).tolist(),
        )
        for view in layout.placements
    ]
    stored = _Layout(
        format="mosaic-layout",
        version=1,
        size_hw=layout.size_hw,
        view_count=layout.view_count,
        cylinder=_Cylinder(radius=cylinder.radius, centre_xy=cylinder.centre_xy) if cylinder else None,
        views=views,
        seams=_Seams(size_hw=layout.owners.shape, runs=runs.tolist()),
    )
    write_bytes(path, json.dumps(stored.model_dump()).encode())


def read_layout(path: Path) -> Layout:
    try:
        return _layout(_Layout.model_validate(json.loads(path.read_bytes())))
    except OSError as error:
        cause = error.strerror
    except ValidationError as error:
        first = error.errors()[0]
        cause = f"{'.'.join(map(str, first['loc'])) or 'top level'}: {first['msg']}"
    except (ValueError, RecursionError, MosaicError) as error:
        cause = str(error)
    raise MosaicError(f"cannot use {path} as a layout ({cause}). Give a layout.json as `mosaic stitch` wrote it.")


def _layout(stored: _Layout) -> Layout:
    check_canvas(*stored.size_hw)
    check_canvas(*stored.seams.size_hw)
    cylinder = Cylinder(stored.cylinder.radius, stored.cylinder.centre_xy) if stored.cylinder else None
    placements = []
    for view in stored.views:
        matrix, warp = np.array(view.canvas_from_view), np.array(view.warp, np.float32) if view.warp else None
        if np.linalg.cond(matrix) > 1e14 or (warp is not None and not warp.size):
            raise ValueError(f"the mapping of view {view.index} is empty")
        placements.append(Placement(view.index, view.name, view.size_hw, matrix, cylinder, warp))
        with np.errstate(all="ignore"):
            if not np.abs(placements[-1].outline()).max() < 2 * MAX_CANVAS_SIDE:  # a crop leaves views outside
                raise ValueError(f"view {view.index} lies off the canvas")
    indices = {view.index for view in stored.views}
    if len(indices) != len(placements) or max(indices) >= stored.view_count:
        raise ValueError("the views' indices repeat or pass their count")
    owners, lengths = np.array(stored.seams.runs, np.int64).reshape(-1, 2).T
    if lengths.sum() != np.prod(stored.seams.size_hw) or owners.max() > len(placements):
        raise ValueError("the seams do not fit the views")
    seams = np.repeat(owners.astype(np.uint16), lengths).reshape(stored.seams.size_hw)
    return Layout(stored.size_hw, stored.view_count, tuple(placements), seams)
