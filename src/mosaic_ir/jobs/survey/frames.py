"""What a survey finds in one frame, and keeps of it. The list, the map and the report are made from these records."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import cv2
import numpy as np

from mosaic_ir.errors import MosaicError
from mosaic_ir.findings import find_anomalies
from mosaic_ir.findings.sky import scene_levels
from mosaic_ir.jobs.survey.distance import WrongDistance, warning, wrong_distance
from mosaic_ir.jobs.survey.site import KeptFrame, Sighting, SiteOptions, keep_frame
from mosaic_ir.pair import Pair
from mosaic_ir.report.drawing import heat_picture, shrink
from mosaic_ir.report.frames import THERMAL, ReportFrame, with_photo, write_frame
from mosaic_ir.results import Detections
from mosaic_ir.thermal import Radiometry, Thermal, to_display

PHOTO_SIDE = 1600
ONLY_A_PHOTO = "it has no thermal band. Give the camera's thermal file too, or name it with --ir."


@dataclass(frozen=True)
class Seen(Sighting):
    """A finding, a detection or an inspector's spot, as one frame shows it."""

    mean: float | None = None
    area: int | None = None  # pixels
    score: float | None = None  # of a detection

    @property
    def key(self) -> tuple[str, str, int, int]:
        return self.frame, self.kind, int(self.x), int(self.y)


@dataclass(frozen=True)
class SurveyedFrame:
    shown: ReportFrame
    seen: list[Seen] | None  # None: it is only a picture, and no model looked at it
    kept: KeptFrame
    radiometry: Radiometry | None
    taken: str | None  # by the camera's clock, as in ISO 8601
    time: float | None
    camera: str
    wrong_distance: WrongDistance | None = None

    @property
    def name(self) -> str:
        return self.shown.name

    @property
    def files(self) -> list[str]:
        return [*self.shown.files, *self.kept.files]


def thermal_of(pair: Pair) -> Thermal:
    if pair.thermal is None:
        raise MosaicError(ONLY_A_PHOTO)
    return pair.thermal


def search(pair: Pair, delta: float | None, detections: Detections | None) -> list[Seen] | None:
    thermal = thermal_of(pair)
    things = [] if detections is None else _detected(pair, detections)
    if not thermal.measured:
        return None if detections is None else things
    return things + [
        Seen(
            pair.name, each.kind, each.x, each.y, each.box, each.severity, each.value, each.delta, each.mean, each.area
        )
        for each in find_anomalies(thermal, delta)
        if not any(
            left <= each.x < right and top <= each.y < bottom
            for left, top, right, bottom in (thing.box for thing in things)
        )
    ]


def write_surveyed(
    out: Path, pair: Pair, seen: list[Seen] | None, sources: Sequence[str], site: SiteOptions, distance_given: bool
) -> SurveyedFrame:
    assert pair.thermal
    thermal, capture, photo = pair.thermal, pair.capture, pair.aligned().rgb
    levels = scene_levels(thermal)
    layers = {} if photo is None else {"Photo": shrink(photo, PHOTO_SIDE)}
    layers[THERMAL] = heat_picture(to_display(thermal.values, levels))
    notes = [text for text in (thermal.note, thermal.radiometry and thermal.radiometry.method) if text]
    if wrong := wrong_distance(pair, distance_given):
        notes.insert(0, warning([wrong]))
    shown = write_frame(out, pair.name, layers, thermal=thermal, levels=levels, notes=notes)
    if pair.loose_photo is not None:
        shown = with_photo(out, shown, shrink(pair.loose_photo, PHOTO_SIDE))
    taken = capture.taken.replace(tzinfo=None).isoformat(" ", "seconds") if capture.taken else None
    when = {"Taken": taken} if taken else {} if pair.time is None else {"Time": f"{pair.time:.2f} s"}
    make, model = (capture.camera.make, capture.camera.model) if capture.camera else ("", "")
    camera = model if make.partition(" ")[0].lower() in model.lower() else f"{make} {model}".strip()
    shown = replace(shown, facts=when | shown.facts, sources=list(sources))
    return SurveyedFrame(shown, seen, keep_frame(out, pair, site), thermal.radiometry, taken, pair.time, camera, wrong)


def _detected(pair: Pair, detections: Detections) -> list[Seen]:
    assert pair.thermal
    values, found = pair.thermal.values, []
    edges = pair.boxes_to_thermal(detections.boxes).round(3).clip(0, values.shape[::-1] * 2)
    for box, name, score in zip(edges, detections.names, detections.scores.tolist(), strict=True):
        left, top, right, bottom = map(int, (*np.floor(box[:2]), *np.ceil(box[2:])))
        inside = values[top:bottom, left:right]
        known, x, y = np.isfinite(inside), (left + right) // 2, (top + bottom) // 2
        thing = Seen(pair.name, name, x, y, (left, top, right, bottom), score, score=round(score, 3))
        if pair.thermal.measured and known.any():
            _, highest, _, (x, y) = cv2.minMaxLoc(inside, known.view(np.uint8))
            thing = replace(thing, x=left + x, y=top + y, value=highest, mean=float(inside[known].mean()))
        found.append(thing)
    return found
