"""Cameras as a source of pairs."""

from __future__ import annotations

import threading
from collections.abc import Container, Iterator
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from time import monotonic, sleep

import cv2
import numpy as np

from mosaic_ir.capture import Capture
from mosaic_ir.errors import MosaicError
from mosaic_ir.formats.bands import Bands
from mosaic_ir.formats.video import VideoFrame
from mosaic_ir.pair import Pair
from mosaic_ir.sources.inputs import Inputs
from mosaic_ir.sources.live.bands import LONE, THERMAL, VISIBLE, BandReader
from mosaic_ir.sources.live.pairing import ArrivalPairing, Moment
from mosaic_ir.sources.live.stream import Stream
from mosaic_ir.sources.pairing import Listing, Match
from mosaic_ir.sources.source import CHECKED, POOLED, Source
from mosaic_ir.sources.timing import Freezes
from mosaic_ir.thermal import SteadyLevels, Thermal

MAX_LAG = 5.0  # seconds
BEAT = 0.1  # seconds between two signs of life while no frame comes
CLOSE_WAIT = 0.5  # seconds; a stream that waits on a dead camera ends by itself later
SAMPLE_STEP = 0.25  # seconds between the pairs that the bands are aligned from
SAMPLE_WAIT = 10.0  # seconds for one of them


@dataclass(frozen=True)
class Outage:
    """A band has stopped coming, or is back."""

    time: float
    band: str  # visible, thermal or, for a lone address, camera
    over: bool


class LiveSource(Source):
    """Use it in a `with` block. Time runs from when the pairs are first asked for."""

    count = None
    first: Pair  # with every band, as `prepare` saw them
    _reader: BandReader

    def __init__(self, inputs: Inputs) -> None:
        super().__init__(inputs, Listing([]), [Match("live", None, None)])
        if (inputs.path is None) == (inputs.rgb is None and inputs.ir is None):
            raise MosaicError("give either one address, or --rgb, --ir or both.")
        if not abs(inputs.lag) <= MAX_LAG:
            raise MosaicError(f"--lag takes seconds, from -{MAX_LAG:g} to {MAX_LAG:g}, not {inputs.lag:g}.")
        if inputs.side_by_side and inputs.rgb is not None and inputs.ir is not None:
            raise MosaicError(f"{inputs} are one for each band. Leave out --side-by-side, or name one stream.")
        self._news = threading.Condition()
        self._streams: dict[str, Stream] = {}
        lag = inputs.lag if inputs.rgb is not None and inputs.ir is not None else 0
        for band, given, later in ((VISIBLE, inputs.rgb, -lag), (THERMAL, inputs.ir, lag), (LONE, inputs.path, 0)):
            if given is not None:
                option = {VISIBLE: "--rgb", THERMAL: "--ir", LONE: ""}[band]
                self._streams[band] = Stream(given, band != VISIBLE, self._news, max(0, later), max(0, -later), option)
        self.files += [stream.file for stream in self._streams.values() if stream.file]
        self._pairing = self._new_pairing(inputs.every)

    def __enter__(self) -> LiveSource:
        for stream in self._streams.values():
            stream.start()
        return self

    def __exit__(self, *_: object) -> None:
        for stream in self._streams.values():
            stream.close()
        for stream in self._streams.values():
            stream.join(CLOSE_WAIT)

    @property
    def dropped(self) -> int:
        return self._pairing.dropped

    def prepare(self) -> None:
        """Both bands must answer now, so that a mistyped address is an error and not an endless outage."""
        with self._news:
            while not all(stream.frames for stream in self._streams.values()):
                self._raise_failures()
                self._news.wait(BEAT)
            firsts = {band: stream.frames[-1].pixels for band, stream in self._streams.items()}
        names = {key: stream.name for key, stream in self._streams.items()}
        self._reader = BandReader(self._inputs, firsts, names, self._note)
        bands = self._reader.read(firsts)
        if bands.rgb is not None and bands.thermal and self._inputs.rig is None:
            same_size = bands.rgb.shape[:2] == bands.thermal.values.shape and not self._inputs.side_by_side
            self._rig = self._pooled_rig(self.sample(CHECKED if same_size else POOLED))
        self._note(bands.thermal.note if bands.thermal else "")
        self.first = Pair(bands.rgb, bands.thermal, name=str(self._inputs), rig=self._rig)
        self.fps = 1 / next(iter(self._streams.values())).period

    def sample(self, count: int) -> Iterator[Bands]:
        pairing, deadline, taken = self._new_pairing(), monotonic() + SAMPLE_WAIT, 0
        while taken < count and not any(stream.ended for stream in self._streams.values()):
            if (moment := pairing.next(BEAT)) and all(moment.frames):
                yield self._bands(moment)
                taken, deadline = taken + 1, monotonic() + SAMPLE_WAIT
                sleep(SAMPLE_STEP * (taken < count))
            elif monotonic() > deadline:
                raise MosaicError(f"{self._inputs} do not send at the same time. Check both cameras.")
        self._raise_failures()

    def pairs(self, skip: Container[str] = (), shard: tuple[int, int] = (0, 1)) -> Iterator[Pair]:
        """The newest pair each time. While one band is lost, pairs hold the other alone, on the same grid."""
        return (item for item in self.feed() if isinstance(item, Pair))

    def feed(self) -> Iterator[Pair | Outage | float]:
        """The pairs, each outage's start and end, and the bare time whenever no pair has come for a moment."""
        for stream in self._streams.values():
            if stream.recorded:
                stream.start()
        origin = monotonic()
        delay = max(stream.delay for stream in self._streams.values())
        start, end = self._inputs.span
        levels, lost, index = SteadyLevels(), set[str](), 0
        freezes = Freezes(lossless=bool(self.first.thermal and self.first.thermal.measured))
        while True:
            moment = self._pairing.next(BEAT)
            self._raise_failures()
            now = max(0.0, (moment.time if moment else monotonic() - delay) - origin)
            if now >= end or any(stream.ended for stream in self._streams.values()):
                return
            for band, stream in self._streams.items():
                if stream.lost != (band in lost):
                    lost ^= {band}
                    yield Outage(now, band, band not in lost)
            if not moment or moment.time < origin + start:
                yield now
                continue
            bands = self._bands(moment)
            thermal, frozen, skew = bands.thermal, False, 0.0
            if thermal:
                thermal = replace(thermal, levels=levels.update(thermal.values))
            if thermal and bands.rgb is not None:
                frozen = freezes.update(VideoFrame(now, bands.rgb), thermal.values)
                freezes.spans = dict(list(freezes.spans.items())[-1:])  # the earlier ones would pile up for months
                skew = moment.frames[-1].time - moment.time if moment.frames[-1] else 0.0
            taken = datetime.now().astimezone() - timedelta(seconds=monotonic() - origin - now)
            capture = Capture(now, taken, skew=skew, frozen=frozen)
            yield self._pair(bands.rgb, thermal, f"{self.name}/{index:06d}", capture)
            index += 1

    def _pair(self, rgb: np.ndarray | None, thermal: Thermal | None, name: str, capture: Capture) -> Pair:
        grid = self.first
        if grid.rig and thermal is None:
            rgb = Pair(rgb, grid.thermal, rig=grid.rig).aligned().rgb
        elif grid.rig and thermal and rgb is None:
            thermal = replace(thermal, values=cv2.resize(thermal.values, grid.size_hw[::-1]))
        return Pair(rgb, thermal, name=name, capture=capture, rig=grid.rig)

    def _bands(self, moment: Moment) -> Bands:
        frames = zip(self._streams, moment.frames, strict=True)
        return self._reader.read({stream: frame.pixels for stream, frame in frames if frame})

    def _new_pairing(self, every: int = 1) -> ArrivalPairing:
        return ArrivalPairing(list(self._streams.values()), self._news, every)

    def _raise_failures(self) -> None:
        for stream in self._streams.values():
            if stream.failure:
                raise stream.failure
