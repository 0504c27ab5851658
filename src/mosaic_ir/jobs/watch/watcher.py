"""What happens to each frame: detect, track, judge, record."""

from __future__ import annotations

from collections.abc import Callable, Collection
from dataclasses import replace
from datetime import datetime, timedelta

import numpy as np

from mosaic_ir.batch.folder import OutputFolder
from mosaic_ir.errors import MosaicError
from mosaic_ir.formats.images import encode_image
from mosaic_ir.inference.predictor import Predictor
from mosaic_ir.jobs.watch.budget import CLIPS, DiskBudget
from mosaic_ir.jobs.watch.clips import Recorder
from mosaic_ir.jobs.watch.history import History
from mosaic_ir.jobs.watch.options import WatchOptions
from mosaic_ir.jobs.watch.pictures import Painter, View
from mosaic_ir.jobs.watch.records import Line, Records
from mosaic_ir.measurements import Measurement, measure_boxes
from mosaic_ir.pair import Pair
from mosaic_ir.report.drawing import Mark
from mosaic_ir.report.watch import worded_event, worded_time
from mosaic_ir.tracking import Track, Tracker
from mosaic_ir.tracking.events import Event, Rules
from mosaic_ir.tracking.heat import HeatAlarm
from mosaic_ir.tracking.track import MAX_FREEZE
from mosaic_ir.tracking.zones import Zones

WEAK = 0.4  # of --min-score: detections down to here keep a track alive
MOVING = 1.0  # seconds since its last move for which a track keeps a clip running


class Watcher:
    """`first` has every band, and `announce` is called with each event once it is on the disk."""

    def __init__(
        self,
        folder: OutputFolder,
        first: Pair,
        model: Predictor | None,
        zones: Zones,
        classes: Collection[str] | None,
        options: WatchOptions,
        live: bool,
        announce: Callable[[Line], None],
    ) -> None:
        self._alarms = [HeatAlarm(zone, zones.ignore, first) for zone in zones.zones if zone.max_celsius is not None]
        self.size_hw, self.zones, self.options, self.live = first.size_hw, zones, options, live
        self._model, self._announce = model, announce
        self.records = Records(folder)
        self.budget = DiskBudget(folder, options.disk, self.records.clips_with_events)
        self.painter = Painter(first, zones)
        self._recorder = Recorder(self.budget, self.painter, options.margin, live)
        self._tracker = Tracker(options.min_score, first_id=self.records.last_id + 1)
        self._rules = Rules(zones, first.size_hw, classes)
        self._histories: dict[Track, History] = {}
        self._counted: dict[Track, History] = {}
        self._view: View | None = None
        self._thermal_fresh = 0.0  # when the thermal band last was not frozen
        self.backdrop: View | None = None  # the latest frame with every band
        self.frames, self.start, self.time = 0, 0.0, 0.0

    def see(self, pair: Pair, time: float) -> None:
        if pair.size_hw != self.size_hw:
            raise MosaicError(f"{pair.name} has another size than the frames before it. Give one camera's frames.")
        self.start, self.time, self.frames = self.start if self.frames else time, time, self.frames + 1
        grid, frozen = pair.aligned(), self._is_frozen(pair, time)
        if self._model:
            # A frozen frame shows people where they were, so the visible band goes on alone.
            seen = Pair(grid.rgb) if frozen else grid
            prediction = self._model.predict(seen, WEAK * self.options.min_score, self.options.tile)
            assert prediction.detections is not None
            self._tracker.update(prediction.detections, time, grid)
        tracks = self._tracker.tracks
        events = self._rules.update(tracks, time)
        events += [event for alarm in self._alarms if not frozen for event in alarm.update(pair, time)]

        shown = [track for track in tracks if track.last == time]
        clock = pair.capture.taken if self.live else None
        caption = f"{clock:%Y-%m-%d %H:%M:%S}" if clock else worded_time(time)
        self._view = view = self.painter.view(grid, time, self._marks(shown), caption)
        view.unmoved.update({track.id: _mark(track, track.box) for track in shown if track not in self._rules.counted})
        self._recorder.reveal([track.id for track in self._rules.active if track not in self._counted])
        if len(view.bands) == len(self.painter.bands):
            self.backdrop = view
        self._recorder.add(view)
        measured = dict(zip(shown, _measure(pair, [] if frozen else shown), strict=False))
        for track in shown:
            if track not in self._histories:
                self._histories[track] = History(track, clock)
            self._histories[track].add(view, self.painter, measured.get(track))
        self.report(events, time, clock, measured)
        self._keep_moving(time)
        self._end_tracks(set(tracks))

    def idle(self, time: float) -> None:
        """No frame has come."""
        self.time = max(self.time, time)
        self._recorder.tick(time)

    def report(
        self,
        events: list[Event],
        time: float,
        clock: datetime | None,
        measured: dict[Track, Measurement | None] | None = None,
    ) -> None:
        lines: list[Line] = []
        for number, event in enumerate(events, self.records.event_count + 1):
            then = event.moment.time if event.moment else time
            line: Line = {"number": number, "event": event.kind, "time": round(then, 3)}
            if clock:
                line["clock"] = (clock - timedelta(seconds=time - then)).isoformat(timespec="milliseconds")
            lines.append(line | self._about(event, measured or {}) | {"snapshot": None, "clip": None})
        try:
            if self._view and self.budget.limit:
                for event, line in zip(events, lines, strict=True):
                    line |= self._clip_at(time, line["time"], event=True)
                    line["snapshot"] = self._snapshot(event, line, self._view)
        finally:  # an event is worth more than its picture
            for line in lines:
                self.records.add_event(line)
                self._announce(line)

    def open_tracks(self) -> list[Line]:
        return [self._row(history) for history in self._counted.values()]

    def close(self) -> None:
        try:
            self._end_tracks(set())
        finally:
            self._recorder.close()

    def _snapshot(self, event: Event, line: Line, view: View) -> str | None:
        """The event's own moment, while that frame is still held, with its track alone marked."""
        if track := event.track:
            earlier = event.moment and event.moment.time < view.time and self._recorder.view_at(event.moment.time)
            box = event.moment.box if earlier and event.moment else track.box
            view = earlier or view
            view = replace(view, marks=[_mark(track, box)] if earlier or track.last == view.time else [])
        picture = self.painter.paint(replace(view, caption=f"{view.caption}  {worded_event(line)}"))
        return self.budget.put(f"{CLIPS}/event-{line['number']:06d}.jpg", encode_image(picture, ".jpg", 85))

    def _about(self, event: Event, measured: dict[Track, Measurement | None]) -> Line:
        if not (track := event.track):
            return event.details
        for key, names in self._histories[track].places.items():
            if key in event.details:
                names[str(event.details[key])] = None
        about = {"track": track.id, "class": track.name, **event.details, "score": round(track.score, 3)}
        heat = {"highest": round(value.highest, 2), "unit": value.unit} if (value := measured.get(track)) else {}
        return about | {"box": (event.moment or track).box.round(1).tolist()} | heat

    def _is_frozen(self, pair: Pair, time: float) -> bool:
        """A shutter is soon open again. What lasts longer may be a scene in which only the light changes."""
        if not pair.capture.frozen:
            self._thermal_fresh = time
        return pair.capture.frozen and pair.rgb is not None and time - self._thermal_fresh < MAX_FREEZE

    def _marks(self, shown: list[Track]) -> list[Mark]:
        marks = [_mark(track, track.box) for track in shown if track in self._rules.counted]
        return marks + [Mark(tuple(alarm.box.tolist()), "hot spot") for alarm in self._alarms if alarm.box is not None]

    def _keep_moving(self, time: float) -> None:
        for track in self._rules.active:
            if track not in self._counted:
                self._counted[track] = self._histories[track]
                self._counted[track].clip = self._clip_at(time, track.first, event=False)
            elif time - (track.anchor.moved_at or 0) < MOVING:
                self._recorder.keep(time, event=False)

    def _clip_at(self, now: float, moment: float, event: bool) -> Line:
        clip = self._recorder.keep(now, event)
        return {"clip": clip.name, "clip_time": round(max(0, moment - clip.start), 3)} if clip else {}

    def _end_tracks(self, alive: set[Track]) -> None:
        for track in [track for track in self._histories if track not in alive]:
            del self._histories[track]
            if history := self._counted.pop(track, None):
                self.records.add_track(self._row(history))

    def _row(self, history: History) -> Line:
        if history.portrait is not None and self.budget.limit:
            name = f"{CLIPS}/track-{history.track.id:06d}.jpg"
            history.picture, history.portrait = self.budget.put(name, encode_image(history.portrait, ".jpg", 85)), None
        return history.row()


def _measure(pair: Pair, tracks: list[Track]) -> list[Measurement | None]:
    """On the band as it was recorded, since resampling lowers peaks."""
    if not (tracks and pair.thermal and pair.thermal.measured):
        return []
    return measure_boxes(pair.thermal, pair.boxes_to_thermal([track.box for track in tracks]))


def _mark(track: Track, box: np.ndarray) -> Mark:
    left, top, right, bottom = box.tolist()
    return Mark((left, top, right, bottom), track.name, number=track.id)
