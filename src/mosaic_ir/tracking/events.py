"""From tracks and zones to events."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

import numpy as np

from mosaic_ir.geometry import SizeHW
from mosaic_ir.tracking.track import Track
from mosaic_ir.tracking.zones import Area, Line, Zones

Kind = Literal["appear", "enter", "leave", "cross", "hot", "cool", "lost", "restored"]

MIN_FRAMES = 3  # in which a track was seen before it counts
NOTICED_WITHIN = 1.0  # seconds that it may take to tell that something moves
REMEMBERED = 3.0  # seconds for which what it did before that still counts
MARGIN, MIN_MARGIN = 0.25, 2.0  # past an edge, lest a trembling box cross it often: of its shorter side, and pixels


class Moment(NamedTuple):
    time: float
    box: np.ndarray


@dataclass(frozen=True)
class Event:
    kind: Kind
    track: Track | None = None
    details: dict[str, object] = field(default_factory=dict)
    moment: Moment | None = None  # when it happened, which may be before that was certain


@dataclass
class _Visit:
    since: float
    frames: int = 0
    due: Moment | None = None  # when it had lasted long enough
    announced: bool = False


@dataclass
class _Approach:
    side: float  # the one on which the track was last firmly
    feet: np.ndarray
    through: Moment | None = None  # its last change of side, if that went through the line
    crossed: float | None = None  # when that was certain, until it is announced


@dataclass
class _State:
    visits: dict[Area, _Visit] = field(default_factory=dict)
    approaches: dict[Line, _Approach] = field(default_factory=dict)
    ignored_since: dict[Area, float] = field(default_factory=dict)
    held: list[tuple[float, list[Event]]] = field(default_factory=list)  # visits that ended before it counted


class Rules:
    """A track counts once it has moved, is of a wanted class, and stands outside what is ignored.

    Where something stands is the middle of its box's lower edge. Without zones or lines, counting is the event.
    """

    def __init__(self, zones: Zones, size_hw: SizeHW, classes: Collection[str] | None = None) -> None:
        self._zones, self._size_wh, self._classes = zones, np.array(size_hw[::-1]), classes
        self._states: dict[Track, _State] = {}
        self.counted: set[Track] = set()  # of the tracks that have not ended
        self.active: list[Track] = []  # those of them that the last frame showed, outside what is ignored

    def update(self, tracks: Sequence[Track], time: float) -> list[Event]:
        """`tracks` are all that have not ended."""
        events, alive = [], set(tracks)
        for track in [track for track in self._states if track not in alive]:
            visits = self._states.pop(track).visits
            events += [_leaving(track, zone, visit) for zone, visit in visits.items() if visit.announced]
        self.counted &= alive
        self.active = []
        for track in tracks:
            if track.last == time:
                events += self._follow(track, self._states.setdefault(track, _State()), time)
        return sorted(events, key=lambda event: event.moment.time if event.moment else time)

    def _follow(self, track: Track, state: _State, time: float) -> Iterator[Event]:
        # Something at the frame's edge still stands in a zone that was drawn nearly up to that edge.
        feet = np.clip(feet_of(track.box), 0.01 * self._size_wh, 0.99 * self._size_wh)
        margin = max(MARGIN * (track.box[2:] - track.box[:2]).min(), MIN_MARGIN)
        ignored = self._is_ignored(track, state, feet, time)
        wanted = self._classes is None or track.name in self._classes
        counts = track.moved and track.frames >= MIN_FRAMES and wanted and not ignored
        now = Moment(time, track.box)
        state.held = [(left, events) for left, events in state.held if time - left < REMEMBERED]
        if counts:
            yield from (event for _, events in state.held for event in events)
            state.held = []
            if track not in self.counted and not (self._zones.zones or self._zones.lines):
                yield Event("appear", track)
            self.counted.add(track)
            self.active.append(track)

        for zone in self._zones.zones:
            depth, visit = zone.depth(feet), state.visits.get(zone)
            if depth >= 0:
                visit = state.visits.setdefault(zone, _Visit(time))
                visit.frames += 1
                if not track.moved:  # a passer-by may take over the track of a post, but not the time that it stood
                    visit.since = max(visit.since, time - NOTICED_WITHIN)
                stayed = time - visit.since >= zone.stay and (visit.frames > 1 or depth > margin)
                visit.due = (
                    visit.due or now if stayed and wanted and not ignored and zone.concerns(track.name) else None
                )
                if visit.due and counts and not visit.announced:
                    visit.announced, moment = True, visit.due if time - visit.due.time < REMEMBERED else now
                    yield Event("enter", track, {"zone": zone.name}, moment)
            elif visit and (depth < -margin or (visit.frames == 1 and not visit.announced)):
                del state.visits[zone]
                if visit.announced:
                    yield _leaving(track, zone, visit)
                elif visit.due:
                    entering = Event("enter", track, {"zone": zone.name}, visit.due)
                    state.held.append((time, [entering, _leaving(track, zone, visit, now)]))

        at_edge = (track.box[:2] <= 1).any() or (track.box[2:] >= self._size_wh - 1).any()
        for line in self._zones.lines:
            approach = state.approaches.setdefault(line, _Approach(_side(line, feet), feet))
            # A margin that lies outside the frame could never be passed.
            beyond = feet + margin * _side(line, feet) * line.normal
            cramped = at_edge and ((beyond < 0) | (beyond > self._size_wh)).any()
            _advance(approach, line, feet, 0 if cramped else margin, now)
            if ignored or (approach.crossed is not None and not counts and time - approach.crossed > REMEMBERED):
                approach.crossed = None
            if approach.crossed is not None and time - approach.crossed >= line.stay and counts:
                if line.concerns(track.name) and (heading := line.heading(approach.side)):
                    yield Event("cross", track, {"line": line.name, "direction": heading}, approach.through)
                approach.crossed = None

    def _is_ignored(self, track: Track, state: _State, feet: np.ndarray, time: float) -> bool:
        """An area with a stay ignores those who pass, but not those who linger."""
        inside = [area for area in self._zones.ignore if area.concerns(track.name) and area.depth(feet) >= 0]
        state.ignored_since = {area: state.ignored_since.get(area, time) for area in inside}
        return any(not area.stay or time - since < area.stay for area, since in state.ignored_since.items())


def feet_of(box: np.ndarray) -> np.ndarray:
    return np.array([(box[0] + box[2]) / 2, box[3]])


def _leaving(track: Track, zone: Area, visit: _Visit, moment: Moment | None = None) -> Event:
    return Event("leave", track, {"zone": zone.name, "stayed": round(track.last - visit.since, 2)}, moment)


def _side(line: Line, point: np.ndarray) -> float:
    return 1.0 if line.offset(point) >= 0 else -1.0


def _advance(approach: _Approach, line: Line, feet: np.ndarray, margin: float, now: Moment) -> None:
    side = _side(line, feet)
    if side != _side(line, approach.feet):
        approach.through = now if line.is_between(approach.feet, feet) else None
    approach.feet = feet
    if side != approach.side and abs(line.offset(feet)) > margin:
        # Coming back before the stay is over undoes the crossing.
        approach.side, approach.crossed = side, now.time if approach.through and approach.crossed is None else None
