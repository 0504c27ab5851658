"""detections.json and the CSV files. Each is streamed, so that a long video needs no more memory than a short one."""

from __future__ import annotations

import csv
import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict
from pathlib import Path

from mosaic_ir.findings.measurements import Measurement
from mosaic_ir.formats.writing import whole_file
from mosaic_ir.jobs.predict.finds import Box
from mosaic_ir.jobs.predict.outputs import Predicted

FORMAT_VERSION = 1
_WHEN = ("frame", "time", "frozen")
_PLACE = ("left", "top", "right", "bottom")
_MEASURED = ("highest", "mean", "unit", "emissivity", "reflected", "overridden")


def list_names(boxes: bool, hotspots: bool) -> list[str]:
    return ["detections.json", *["detections.csv"] * boxes, *["hotspots.csv"] * hotspots]


def write_lists(
    out: Path, records: Iterable[Predicted], classes: Sequence[str], info: Mapping[str, object], hotspots: bool = False
) -> list[str]:
    """Returns the names of the files. `records` is gone through several times; `info` says how they were made."""
    _write_coco(out / "detections.json", records, classes, info)
    if classes:
        rows = (
            (*_when(record), find.label, find.score, *find.box, *_measured(record, find.measured))
            for record in records
            for find in record.detections or ()
        )
        _write_csv(out / "detections.csv", (*_WHEN, "class", "score", *_PLACE, *_MEASURED), rows)
    if hotspots:
        spots = (
            (*_when(record), *spot.box, round(spot.surroundings, 2), *_measured(record, spot.measured))
            for record in records
            for spot in record.hotspots or ()
        )
        _write_csv(out / "hotspots.csv", (*_WHEN, *_PLACE, "surroundings", *_MEASURED), spots)
    return list_names(bool(classes), hotspots)


def _write_coco(path: Path, records: Iterable[Predicted], classes: Sequence[str], info: Mapping[str, object]) -> None:
    parts: dict[str, Iterable[object]] = {
        "categories": ({"id": number, "name": name} for number, name in enumerate(classes, start=1)),
        "images": (_image(number, record) for number, record in enumerate(records, start=1)),
        "annotations": ({"id": number} | rest for number, rest in enumerate(_annotations(records, classes), start=1)),
    }
    with whole_file(path) as draft, draft.open("w", encoding="ascii") as file:
        file.write(f'{{"info": {json.dumps({"format_version": FORMAT_VERSION, **info})}')
        for key, items in parts.items():
            file.write(f',\n"{key}": [')
            file.writelines(f"{',' if index else ''}\n{json.dumps(item)}" for index, item in enumerate(items))
            file.write("\n]")
        file.write("}\n")


def _image(number: int, record: Predicted) -> dict[str, object]:
    height, width = record.size_hw
    image: dict[str, object] = {"id": number, "file_name": record.file_name, "width": width, "height": height}
    if record.time is not None:
        image |= {"time": round(record.time, 4), "skew": round(record.skew, 4), "frozen": record.frozen}
    if record.radiometry:
        image["radiometry"] = asdict(record.radiometry)
    if record.hotspots is not None:
        image["hotspots"] = [
            {"bbox": _xywh(spot.box), **_values(spot.measured), "surroundings": round(spot.surroundings, 2)}
            for spot in record.hotspots
        ]
    return image


def _annotations(records: Iterable[Predicted], classes: Sequence[str]) -> Iterator[dict[str, object]]:
    for number, record in enumerate(records, start=1):
        for find in record.detections or ():
            bbox = _xywh(find.box)
            yield {
                "image_id": number,
                "category_id": classes.index(find.label) + 1,
                "bbox": bbox,
                "area": round(bbox[2] * bbox[3], 2),
                "iscrowd": 0,
                "score": find.score,
                **{f"bbox_{band}": _xywh(box) for band, box in find.band_boxes.items()},
                **_values(find.measured),
            }


def _xywh(box: Box) -> list[float]:
    return [box[0], box[1], round(box[2] - box[0], 2), round(box[3] - box[1], 2)]


def _values(measured: Measurement | None) -> dict[str, object]:
    if measured is None:
        return {}
    return {"highest": round(measured.highest, 2), "mean": round(measured.mean, 2), "unit": measured.unit}


def _when(record: Predicted) -> tuple[object, ...]:
    return (record.name, None, None) if record.time is None else (record.name, round(record.time, 4), record.frozen)


def _measured(record: Predicted, measured: Measurement | None) -> list[object]:
    known = _values(measured) | (asdict(record.radiometry) if record.radiometry else {})
    return [known.get(column) for column in _MEASURED]


def _write_csv(path: Path, columns: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    with whole_file(path) as draft, draft.open("w", encoding="utf-8", errors="replace", newline="") as file:
        table = csv.writer(file)
        table.writerow(columns)
        table.writerows(map(_as_text, row) for row in rows)


def _as_text(cell: object) -> object:
    """A spreadsheet would run a name such as =cmd() as a formula."""
    return f"'{cell}" if isinstance(cell, str) and cell.startswith(("=", "+", "-", "@", "\t", "\r")) else cell
