"""detections.json, results.json and the CSV files. Each is streamed, so a long video needs no more memory."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import TextIO

from mosaic_ir.formats.lists import write_csv
from mosaic_ir.formats.writing import whole_file
from mosaic_ir.jobs.predict.finds import HotFind
from mosaic_ir.jobs.predict.named_file import Box
from mosaic_ir.jobs.predict.outputs import Predicted
from mosaic_ir.measurements import Measurement

FORMAT_VERSION = 1
_WHEN = ("frame", "time", "frozen")
_PLACE = ("left", "top", "right", "bottom")
_MEASURED = ("highest", "mean", "unit", "emissivity", "reflected", "overridden", "distance", "humidity", "air")


def list_names(boxes: bool, hotspots: bool) -> list[str]:
    return ["detections.json", *["detections.csv", "results.json"] * boxes, *["hotspots.csv"] * hotspots]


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
        write_csv(out / "detections.csv", (*_WHEN, "class", "score", *_PLACE, *_MEASURED), rows)
        with whole_file(out / "results.json") as draft, draft.open("w", encoding="ascii") as file:
            keys = "image_id", "category_id", "bbox", "score"
            _write_list(file, ({key: each[key] for key in keys} for each in _annotations(records, classes)))
    if hotspots:
        spots = (
            (*_when(record), *spot.box, round(spot.surroundings, 2), *_measured(record, spot.measured), *_peak(spot))
            for record in records
            for spot in record.hotspots or ()
        )
        write_csv(out / "hotspots.csv", (*_WHEN, *_PLACE, "surroundings", *_MEASURED, "x", "y", "delta"), spots)
    return list_names(bool(classes), hotspots)


def _write_coco(path: Path, records: Iterable[Predicted], classes: Sequence[str], info: Mapping[str, object]) -> None:
    parts: dict[str, Iterable[object]] = {
        "licenses": (),
        "categories": (
            {"id": number, "name": name, "supercategory": ""} for number, name in enumerate(classes, start=1)
        ),
        "images": (_image(number, record) for number, record in enumerate(records, start=1)),
        "annotations": ({"id": number} | rest for number, rest in enumerate(_annotations(records, classes), start=1)),
    }
    with whole_file(path) as draft, draft.open("w", encoding="ascii") as file:
        file.write(f'{{"info": {json.dumps({"format_version": FORMAT_VERSION, **info})}')
        for key, items in parts.items():
            file.write(f',\n"{key}": ')
            _write_list(file, items)
        file.write("}\n")


def _write_list(file: TextIO, items: Iterable[object]) -> None:
    file.write("[")
    file.writelines(f"{',' if index else ''}\n{json.dumps(item)}" for index, item in enumerate(items))
    file.write("\n]")


def _image(number: int, record: Predicted) -> dict[str, object]:
    height, width = record.size_hw
    image: dict[str, object] = {"id": number, "file_name": record.file_name, "width": width, "height": height}
    if record.time is not None:
        image |= {"time": round(record.time, 4), "skew": round(record.skew, 4), "frozen": record.frozen}
    if record.radiometry:
        image["radiometry"] = {key: value for key, value in asdict(record.radiometry).items() if key != "farthest"}
    if record.hotspots is not None:
        image["hotspots"] = [
            {
                "bbox": _xywh(spot.file_box or spot.box),
                **_values(spot.measured),
                "surroundings": round(spot.surroundings, 2),
            }
            for spot in record.hotspots
        ]
    return image


def _annotations(records: Iterable[Predicted], classes: Sequence[str]) -> Iterator[dict[str, object]]:
    for number, record in enumerate(records, start=1):
        for find in record.detections or ():
            bbox = _xywh(find.file_box or find.box)
            yield {
                "image_id": number,
                "category_id": classes.index(find.label) + 1,
                "bbox": bbox,
                "area": round(bbox[2] * bbox[3], 2),
                "iscrowd": 0,
                "segmentation": [],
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


def _peak(spot: HotFind) -> tuple[object, ...]:
    return *(spot.peak_xy or (None, None)), round(spot.measured.highest - spot.surroundings, 2)


def _when(record: Predicted) -> tuple[object, ...]:
    return (record.name, None, None) if record.time is None else (record.name, round(record.time, 4), record.frozen)


def _measured(record: Predicted, measured: Measurement | None) -> list[object]:
    known = _values(measured) | (asdict(record.radiometry) if record.radiometry else {})
    return [known.get(column) for column in _MEASURED]
