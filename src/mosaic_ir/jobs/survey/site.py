"""The part of a survey that lies on the ground: its maps, and one place for each finding."""

from __future__ import annotations

import hashlib
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from math import radians, tan
from pathlib import Path

from mosaic_ir.capture import Camera
from mosaic_ir.errors import MosaicError
from mosaic_ir.formats.geo_lists import Placemark, write_geojson, write_kml
from mosaic_ir.jobs.survey.site_figures import Pin, figures_of
from mosaic_ir.mapping.control import read_control
from mosaic_ir.mapping.flights import MOST_TILT
from mosaic_ir.mapping.frames import FlightFrame, describe, store_pixels
from mosaic_ir.mapping.grounding import SITE_COLUMNS, GroundFinding, ground_findings
from mosaic_ir.mapping.pipeline import map_site
from mosaic_ir.mapping.sightings import Sighting
from mosaic_ir.mapping.site import Site, load_map, save_site
from mosaic_ir.pair import Pair
from mosaic_ir.report.map_figure import MapFigure
from mosaic_ir.report.progress import progress, say

__all__ = ["SITE_COLUMNS", "GroundFinding", "KeptFrame", "Pin", "Sighting"]

KeptFrame = FlightFrame
Table = tuple[str, Sequence[str], Sequence[Sequence[object]]]  # title, columns, rows

GEOJSON, KML = "findings.geojson", "findings.kml"


@dataclass(frozen=True)
class SiteOptions:
    positions: bool = True
    control: Path | None = None
    fov: float | None = None  # degrees across the thermal frame's longer side, in place of the files' own lens
    reuse: bool = False  # take the stored map as it is

    def check(self) -> None:
        """Refuse now what would otherwise fail after the last frame."""
        if not self.positions and (self.control or self.fov):
            raise MosaicError("--control and --fov need the frames' positions. Drop them, or --no-positions.")
        if self.fov is not None and not 1 <= self.fov <= 130:
            raise MosaicError(f"--fov takes degrees between 1 and 130, not {self.fov:g}.")
        if self.control:
            read_control(self.control)


@dataclass(frozen=True)
class SurveyedSite:
    findings: list[GroundFinding]  # without the glints
    sightings: Sequence[Sighting]
    site: Site | None = None  # None where no frame has a position
    facts: dict[str, object] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    tables: list[Table] = field(default_factory=list)

    @property
    def located(self) -> bool:
        return self.site is not None

    @property
    def files(self) -> list[str]:
        return [*(file for each in self.site.maps for file in each.files), GEOJSON, KML] if self.site else []


def keep_frame(out: Path, pair: Pair, options: SiteOptions) -> KeptFrame:
    position = pair.capture.position
    if not (options.positions and pair.thermal and (position or pair.capture.no_fix)):
        return FlightFrame(pair.name)
    may_be_mapped = position and position.pitch is not None and abs(position.pitch + 90) <= MOST_TILT
    return store_pixels(out, describe(pair), pair) if may_be_mapped else describe(pair)


def survey_site(
    out: Path, kept_frames: Iterable[KeptFrame], sightings: Sequence[Sighting], options: SiteOptions
) -> SurveyedSite:
    frames = [_with_lens(frame, options.fov) for frame in kept_frames]
    if not options.positions or not any(frame.position or frame.no_fix for frame in frames):
        notes = ["No frame carries a position, so --control was not used."] * bool(options.control)
        return SurveyedSite([GroundFinding(at, (at,)) for at in range(len(sightings))], sightings, notes=notes)
    site = load_map(out) if options.reuse else _solved(out, frames, options)
    found = ground_findings(out, site, frames, sightings)
    glints = [finding for finding in found if finding.glint]
    mapped = sum(len(each.frames) for each in site.maps)
    facts: dict[str, object] = {"Frames on the map": f"{mapped} of {len(frames)}"} if mapped else {}
    kept = [finding for finding in found if not finding.glint]
    notes = _notes(site, glints)
    for note in notes:
        say(f"note: {note}")
    return SurveyedSite(kept, sightings, site, facts, notes, _tables(site, glints, sightings))


def write_site(out: Path, surveyed: SurveyedSite, pins: Sequence[Pin]) -> list[MapFigure]:
    if surveyed.site is None:
        return []
    marks = [_placemark(pin, surveyed.sightings[pin.finding.best]) for pin in pins]
    write_geojson(out / GEOJSON, marks)
    write_kml(out / KML, "Findings", marks)
    return figures_of(out, surveyed.site, pins, surveyed.sightings)


def _with_lens(frame: FlightFrame, fov: float | None) -> FlightFrame:
    if fov is None or frame.position is None:
        return frame
    focal_px = max(frame.size_hw) / 2 / tan(radians(fov / 2))
    return replace(frame, camera=replace(frame.camera or Camera(), focal_px=focal_px))


def _solved(out: Path, frames: list[FlightFrame], options: SiteOptions) -> Site:
    control = read_control(options.control) if options.control else []
    digest = hashlib.sha256(ascii((frames, control)).encode()).hexdigest()[:16]
    earlier = Site()
    with suppress(MosaicError):
        earlier = load_map(out)
    if earlier.solved_from == digest and all((out / file).exists() for each in earlier.maps for file in each.files):
        return earlier
    if earlier.solved_from:  # should this run be stopped, the maps will be partly new
        save_site(out, replace(earlier, solved_from=""))
    site = replace(map_site(out, frames, control, progress), solved_from=digest)
    for each in earlier.maps[len(site.maps) :]:  # frames that were added can join two maps into one
        for file in each.files:
            (out / Path(file).name).unlink(missing_ok=True)
    save_site(out, site)
    return site


def _notes(site: Site, glints: Sequence[GroundFinding]) -> list[str]:
    notes = [*site.notes, *(f"{each.file}: {each.control}" for each in site.maps if each.control)]
    for reason, count in Counter(site.left_out.values()).items():
        notes.append(f"{count} frame(s) are on no map: {reason}.")
    if glints:
        notes.append(f"{len(glints)} spot(s) are listed apart, since other views show that they are not on the ground.")
    return notes


def _tables(site: Site, glints: Sequence[GroundFinding], sightings: Sequence[Sighting]) -> list[Table]:
    names = defaultdict(list)
    for name, reason in site.left_out.items():
        names[f"On no map: {reason}"].append(name)
    for each in site.maps:
        for name in each.frames:
            if site.views[name].basis == "position":
                names[f"On {each.file} by position alone"].append(name)
    frames = [(what, len(which), ", ".join(which)) for what, which in names.items()]
    spots = [
        (best.frame, f"{best.x:.0f}, {best.y:.0f}", "" if best.delta is None else f"{best.delta:+.1f}", *words)
        for best, *words in sorted(
            ((sightings[glint.best], glint.summary, glint.glint) for glint in glints), key=lambda row: -row[0].severity
        )
    ]
    tables: list[Table] = [
        ("Frames that matches did not place", ("What", "Count", "Frames"), frames),
        (
            "Glints and other spots that are not on the ground",
            ("Frame", "Pixel", "Difference", "Place", "Why it is no finding"),
            spots,
        ),
    ]
    return [table for table in tables if table[2]]


def _placemark(pin: Pin, best: Sighting) -> Placemark:
    measured = {key: getattr(best, key) for key in ("x", "y", "value", "delta")}
    properties = {"number": pin.number, "frame": best.frame, "kind": best.kind}
    properties |= {key: None if value is None else round(float(value), 2) for key, value in measured.items()}
    properties |= {"unit": pin.unit, **pin.finding.columns, "note": pin.note}
    description = "\n".join(filter(None, [pin.label, pin.finding.summary, best.frame, pin.note]))
    return Placemark(f"{pin.number} {best.kind}", description, pin.finding.place, properties)
