"""The temperature limits of zones."""

from __future__ import annotations

from collections.abc import Sequence

import cv2
import numpy as np

from mosaic_ir.errors import MosaicError
from mosaic_ir.pair import Pair
from mosaic_ir.tracking.events import Event
from mosaic_ir.tracking.zones import Area

COOLER_BY, COOL_FOR = 2.0, 3.0  # kelvin below the limit, and seconds, before an alarm ends

_NEIGHBOURS = np.array([[1, 1, 1], [1, 0, 1], [1, 1, 1]], np.uint8)


class HeatAlarm:
    """Two pixels that touch must pass the limit, since a single one cannot be told from a faulty one."""

    def __init__(self, zone: Area, ignore: Sequence[Area], first: Pair) -> None:
        if not first.thermal or first.thermal.unit != "celsius":
            raise MosaicError(f"the zone {zone.name} has max_celsius, but {_why_no_degrees(first)}")
        assert zone.max_celsius is not None
        self._zone, self._limit = zone, zone.max_celsius
        self._ignore = [area for area in ignore if area.classes is None and not area.stay]
        self._masks: dict[tuple[int, ...], np.ndarray] = {}
        self._changing_since: float | None = None
        self.box: np.ndarray | None = None  # on the grid, around the hottest pixel, while the alarm is on

    def update(self, pair: Pair, time: float) -> list[Event]:
        if not pair.thermal or not (hottest := self._hottest(pair, pair.thermal.values)):
            return []
        confirmed, highest, box = hottest
        on = self.box is not None
        changing = confirmed < self._limit - COOLER_BY if on else confirmed > self._limit
        if not changing or self._changing_since is None:
            self._changing_since = time if changing else None
        if self._changing_since is None or time - self._changing_since < (COOL_FOR if on else self._zone.stay):
            self.box = box if on else None
            return []
        self.box, self._changing_since = None if on else box, None
        details = {"zone": self._zone.name, "highest": round(highest, 2), "unit": "celsius", "limit": self._limit}
        return [Event("cool" if on else "hot", None, details | {"box": box.round(1).tolist()})]

    def _hottest(self, pair: Pair, values: np.ndarray) -> tuple[float, float, np.ndarray] | None:
        """The level that two neighbours reach, the higher one's value, and a box around it."""
        if values.shape not in self._masks:
            self._masks[values.shape] = self._mask(pair, values.shape)
        mask = self._masks[values.shape]
        left, top, width, height = cv2.boundingRect(mask)
        if not width:
            return None
        window = np.s_[top : top + height, left : left + width]
        inside = np.where((mask[window] > 0) & np.isfinite(values[window]), values[window], np.float32(-1000))
        shared = np.minimum(inside, cv2.dilate(inside, _NEIGHBOURS, borderValue=-1000))
        if (confirmed := float(shared.max())) == -1000:
            return None
        y, x = divmod(int(np.where(shared == confirmed, inside, -1000).argmax()), width)
        reach = max(values.shape) / 60
        box = np.array([left + x, top + y] * 2) + 0.5 + np.array([-reach, -reach, reach, reach])
        return confirmed, float(inside[y, x]), pair.boxes_from_thermal(box)[0]

    def _mask(self, pair: Pair, size_hw: tuple[int, ...]) -> np.ndarray:
        mask = np.zeros(size_hw, np.uint8)
        for area in (self._zone, *self._ignore):
            corners = pair.to_thermal(area.points - 0.5).round().astype(np.int32)
            cv2.fillPoly(mask, [corners], int(area is self._zone))
        return mask


def _why_no_degrees(pair: Pair) -> str:
    if pair.thermal is None:
        return "there is no thermal band. Add --ir."
    if pair.thermal.measured:
        return "the thermal band does not state its unit. Name it with --unit, such as --unit centikelvin."
    return "the thermal band is only a picture. Use the camera's 16-bit stream, or remove the limit."
