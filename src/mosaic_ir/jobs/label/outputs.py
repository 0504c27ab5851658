"""The folder that `mosaic label` writes."""

from __future__ import annotations

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from mosaic_ir.formats.bands import write_thermal
from mosaic_ir.formats.images import write_image
from mosaic_ir.formats.labels.box import Box, FrameLabels
from mosaic_ir.formats.labels.coco import write_coco
from mosaic_ir.formats.labels.data_yaml import write_data_yaml
from mosaic_ir.formats.labels.draft import MARK, TOOLS, Draft, DraftFrame, digest_of, mark_of, write_draft
from mosaic_ir.formats.labels.label_studio import write_label_studio
from mosaic_ir.formats.labels.polygons import fill
from mosaic_ir.formats.labels.yolo import write_yolo
from mosaic_ir.formats.writing import write_bytes
from mosaic_ir.jobs.label.frames import ToLabel
from mosaic_ir.jobs.label.options import LabelOptions
from mosaic_ir.pair import Pair
from mosaic_ir.report.drawing import Mark, Tint, heat_picture
from mosaic_ir.report.frames import ReportFrame, write_frame
from mosaic_ir.thermal import to_display

LONGEST_STEM = 40  # Label Studio cuts a path at 100 characters, its own prefix included


@dataclass(frozen=True)
class Written:
    frame: DraftFrame
    labels: FrameLabels
    shown: ReportFrame


def write_bands(out: Path, item: ToLabel, picture: np.ndarray) -> Written:
    pair, name = item.pair, _name_of(item.pair)
    frame = DraftFrame(name=name, source=pair.name, split=item.split, night=item.night)
    layers = {}
    if pair.rgb is not None:
        frame.rgb, layers["Visible"] = f"vi/{name}.png", pair.rgb
        write_image(out / frame.rgb, pair.rgb)
    if thermal := pair.thermal:
        grey, layers["Thermal"] = to_display(thermal.values, (0, 255)), heat_picture(to_display(thermal.values))
        if thermal.measured or not np.array_equal(grey, thermal.values):
            frame.thermal = f"ir/{name}.tiff"
            write_thermal(out / frame.thermal, thermal)
        else:
            frame.thermal = f"ir/{name}.png"
            write_image(out / frame.thermal, grey)
    write_image(out / f"images/{name}.jpg", picture, quality=95)
    marks = [Mark(box.xyxy, box.name, None if box.score == 1 else box.score) for box in item.boxes]
    shown = write_frame(
        out,
        name,
        (layers if len(layers) == 2 else {}) | {"To label": picture},
        thermal=pair.thermal,
        marks=marks,
        tints=_outlines(item.boxes, pair),
        notes=[f"Its picture is images/{name}.jpg.", *["Held out, to score the model on."] * (item.split != "train")],
    )
    return Written(frame, FrameLabels(item.boxes, pair.size_hw), replace(shown, name=pair.name))


def write_labels(out: Path, written: Sequence[Written], classes: Sequence[str], options: LabelOptions, by: str) -> None:
    statement, paths = f"Model-labelled by `mosaic label`: {by}." if by else "To be labelled.", []

    def at(name: str) -> Path:
        paths.append(name)
        return out / name

    pictures = {f"{each.frame.name}.jpg": each.labels for each in written}
    lists = {each.frame.split: f"{each.frame.split}.txt" for each in written}
    for split, name in lists.items():
        _write_lines(at(name), [f"./images/{each.frame.name}.jpg" for each in written if each.frame.split == split])
    if options.as_coco:
        write_coco(at("annotations/instances_default.json"), pictures, classes, statement)
    else:
        _write_lines(at("classes.txt"), classes)
        write_data_yaml(at("data.yaml"), classes, {"train": "train.txt", "val": "train.txt"} | lists, statement)
        for each in written:
            assert each.labels.size_hw
            boxes = [box for box in each.labels.boxes if not box.ignored]
            write_yolo(at(f"labels/{each.frame.name}.txt"), boxes, classes, each.labels.size_hw, options.with_outlines)

    write_coco(out / TOOLS / "cvat.json", pictures, classes, statement)
    cvat_labels = [{"name": name, "type": "any", "attributes": []} for name in classes]
    write_bytes(out / TOOLS / "cvat-labels.json", json.dumps(cvat_labels, indent=1, ensure_ascii=False).encode())
    tasks = {f"{out.resolve().name}/images/{name}": labels for name, labels in pictures.items()}
    write_label_studio(out / TOOLS / "label-studio.json", tasks, classes, by)
    digests = {name: digest_of(out / name) for name in paths}
    write_draft(out, Draft(labelled_by=by, frames=[each.frame for each in written], digests=digests))


def _name_of(pair: Pair) -> str:
    """One that every tool keeps as it is, and that no other frame has, also in a later round."""
    stem = re.sub("[^A-Za-z0-9-]+", "_", MARK.sub("", pair.name)).strip("_")[-LONGEST_STEM:].lstrip("_-") or "frame"
    content = pair.thermal.values if pair.thermal else pair.rgb
    assert content is not None
    return f"{stem}_{mark_of(pair.name.encode(errors='replace') + content.tobytes())}"


def _outlines(boxes: Sequence[Box], pair: Pair) -> dict[str, Tint]:
    if not (outlined := [box for box in boxes if box.outline]):
        return {}
    classes, mask = ["", *dict.fromkeys(box.name for box in outlined)], np.zeros(pair.size_hw, np.uint8)
    for box in outlined:
        mask[fill(box.outline, pair.size_hw)] = classes.index(box.name)
    return {"Outlines": Tint.of_mask(mask, classes)}


def _write_lines(path: Path, lines: Sequence[str]) -> None:
    write_bytes(path, "".join(f"{line}\n" for line in lines).encode())
