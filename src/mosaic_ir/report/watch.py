"""The part of the page that `mosaic watch` brings: counts, a time line, cards, events and the zone editor."""

from __future__ import annotations

from collections import Counter
from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from mosaic_ir.geometry import SizeHW
from mosaic_ir.report.drawing import colour_of
from mosaic_ir.report.page import Part
from mosaic_ir.tracking.zones import Zones

PLACE_COLOURS = {"ignore": (190, 190, 190), "zones": (255, 225, 70), "lines": (70, 225, 255)}

_UNITS = {"celsius": " °C", "degrees": "°", "counts": " counts"}
_SENTENCES = {
    "appear": "{who} appears",
    "enter": "{who} enters {zone}",
    "leave": "{who} leaves {zone} after {stayed:.1f} s",
    "cross": "{who} crosses {line}, going {direction}",
    "hot": "{zone} is at {highest:.1f} °C, over its limit of {limit:g}",
    "cool": "{zone} is back at {highest:.1f} °C",
    "lost": "the {band} stream is lost",
    "restored": "the {band} stream is back",
}

Line = Mapping[str, Any]  # of events.jsonl or tracks.csv


@dataclass(frozen=True)
class WatchReport:
    span: tuple[float, float]  # seconds
    tracks: Sequence[Line]
    events: Sequence[Line]
    classes: Counter[str]  # tracks of each
    passes: Counter[tuple[str, str, str]]  # by zone or line, direction and class
    clips: Mapping[str, float]  # the start of each
    files: Container[str]  # the clips and pictures that are still there
    zones: Zones
    size_hw: SizeHW
    backdrops: Mapping[str, str]  # a picture of each band, to draw on

    def part(self) -> Part:
        names = sorted({*self.classes, *(name for _, _, name in self.passes)})
        script = {
            "span": self.span,
            "clock": self._time_of_day_at_zero(),
            "tracks": [self._card(track) for track in sorted(self.tracks, key=lambda track: track["first"])],
            "events": [self._entry(event) for event in self.events],
            "clips": list(self.clips.items()),
            "size": self.size_hw[::-1],
            "backdrops": list(self.backdrops.items()),
            "colours": {kind: _css(colour) for kind, colour in PLACE_COLOURS.items()},
            "places": [
                vars(place) | {"kind": kind, "points": place.points.astype(float).round(1).tolist()}
                for kind in PLACE_COLOURS
                for place in getattr(self.zones, kind)
            ],
        }
        columns = [(name, _css(colour_of(name))) for name in names]
        return Part("watch.html", {"columns": columns, "counts": self._counts(names), "script": script})

    def _time_of_day_at_zero(self) -> float | None:
        """In seconds, so that a live watch's time line can show the clock."""
        if not self.events or "clock" not in (last := self.events[-1]):
            return None
        clock = datetime.fromisoformat(last["clock"])
        return (
            (clock - clock.replace(hour=0, minute=0, second=0, microsecond=0)).total_seconds() - last["time"]
        ) % 86400

    def _counts(self, names: Sequence[str]) -> list[tuple[str, list[int]]]:
        """A row for every zone and direction, so that a zero is seen too."""
        places = [(zone.name, "") for zone in self.zones.zones if zone.classes != ()]
        places += [(line.name, way) for line in self.zones.lines for way in (line.heading(1), line.heading(-1)) if way]
        rows = [("Tracks", [self.classes[name] for name in names])]
        for place, way in dict.fromkeys([*places, *(key[:2] for key in self.passes)]):
            title = f"Crossed {place}, going {way}" if way else f"Entered {place}"
            rows.append((title, [self.passes[place, way, name] for name in names]))
        return rows

    def _card(self, track: Line) -> dict[str, object]:
        when = _clock(track["clock"]) if track["clock"] else worded_time(track["first"])
        heat = track["highest"] is not None and f"up to {track['highest']:.1f}{_UNITS.get(track['unit'], '')}"
        facts = [when, f"seen for {track['last'] - track['first']:.1f} s", heat, track["zones"], track["lines"]]
        return {
            "title": f"{track['class']} #{track['id']}",
            "class": track["class"],
            "colour": _css(colour_of(track["class"])),
            "time": track["first"],
            "last": track["last"],
            "facts": list(filter(None, facts)),
            "path": track.get("path", []),
        } | self._links(track, "picture")

    def _entry(self, event: Line) -> dict[str, object]:
        entry = {"kind": event["event"], "time": event["time"], "when": event_time(event), "text": worded_event(event)}
        return entry | {"band": event.get("band")} | self._links(event, "snapshot")

    def _links(self, line: Line, picture: str) -> dict[str, object]:
        kept = {key: line.get(key) if line.get(key) in self.files else None for key in (picture, "clip")}
        return {"picture": kept[picture], "clip": kept["clip"], "at": line.get("clip_time", 0)}


def worded_event(event: Line) -> str:
    return _SENTENCES[event["event"]].format(who=f"{event.get('class')} #{event.get('track')}", **event)


def event_time(event: Line) -> str:
    return _clock(event["clock"]) if "clock" in event else worded_time(event["time"])


def worded_time(seconds: float) -> str:
    minutes, tenths = divmod(round(10 * seconds), 600)
    return (f"{minutes // 60}:{minutes % 60:02d}" if minutes >= 60 else f"{minutes}") + f":{tenths / 10:04.1f}"


def _clock(iso: str) -> str:
    return iso[:19].replace("T", " ")


def _css(colour: tuple[int, int, int]) -> str:
    return "#{:02x}{:02x}{:02x}".format(*colour)
