"""One list for the whole job, and findings.csv."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

from mosaic_ir.formats.lists import write_csv
from mosaic_ir.jobs.survey.edits import Edits
from mosaic_ir.jobs.survey.frames import Seen, SurveyedFrame
from mosaic_ir.jobs.survey.site import SITE_COLUMNS, GroundFinding

_UNIT_ORDER = ("celsius", "degrees", "counts", "display")
_COLUMNS = (
    *("number", "frame", "kind", "x", "y", "value", "delta", "unit", "surroundings", "mean", "severity", "score"),
    *("left", "top", "right", "bottom", "pixels", "taken", "time"),
    *("emissivity", "reflected", "distance", "humidity", "air", "overridden", "note"),
)


@dataclass(frozen=True)
class Entry:
    """One thing, however many frames show it."""

    number: int
    frame: SurveyedFrame  # that shows it best
    seen: Seen  # there
    ground: GroundFinding
    dismissed: bool
    note: str


def rank(
    found: Sequence[GroundFinding], seen: Sequence[Seen], frames: Mapping[str, SurveyedFrame], edits: Edits
) -> list[Entry]:
    """People, other detections, and then each unit by itself. Dismissed ones come last, so the numbers have no gaps."""
    edited = {edit.key: edit for edit in edits.findings}
    rows = []
    for ground in found:
        best = seen[ground.best]
        # Any of its sightings, since frames that were added may have given it another best one.
        own = [edited[key] for index in ground.sightings if (key := seen[index].key) in edited]
        dismissed, note = any(edit.dismissed for edit in own), "\n".join(edit.note for edit in own if edit.note)
        group = _UNIT_ORDER.index(frames[best.frame].shown.unit) if best.score is None else -1 - (best.kind == "person")
        rows.append(((dismissed, group, -best.severity, best.key), (frames[best.frame], best, ground, dismissed, note)))
    return [Entry(number, *fields) for number, (_, fields) in enumerate(sorted(rows, key=lambda row: row[0]), start=1)]


def write_findings(path: Path, entries: Sequence[Entry], located: bool) -> None:
    columns = (*_COLUMNS[:-1], *SITE_COLUMNS * located, _COLUMNS[-1])
    # With a byte order mark, which Excel needs to read names in other scripts.
    write_csv(path, columns, ([cells.get(column) for column in columns] for cells in map(_cells, entries)), "utf-8-sig")


def _cells(entry: Entry) -> dict[str, object]:
    seen, frame = entry.seen, entry.frame
    around = None if seen.value is None or seen.delta is None else seen.value - seen.delta
    measured = {"value": seen.value, "delta": seen.delta, "surroundings": around, "mean": seen.mean}
    measured |= {"severity": seen.severity, "time": frame.time}
    return {
        **{"number": entry.number, "frame": seen.frame, "kind": seen.kind, "x": int(seen.x), "y": int(seen.y)},
        **{key: None if number is None else round(number, 2) for key, number in measured.items()},
        **dict(zip(("left", "top", "right", "bottom"), map(int, seen.box), strict=True)),
        **{"unit": None if seen.value is None else frame.shown.unit, "score": seen.score, "pixels": seen.area},
        **{"taken": frame.taken, "note": entry.note},
        **(asdict(frame.radiometry) if frame.radiometry else {}),
        **entry.ground.columns,
    }
