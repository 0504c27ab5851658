"""The few hot and cold places of a frame that a thermographer would mark."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from numbers import Real

import numpy as np

from mosaic_ir.errors import MosaicError, named_arguments
from mosaic_ir.findings.faults import scene_values
from mosaic_ir.findings.finding import Finding
from mosaic_ir.findings.judging import SIGNS, Judged, Search
from mosaic_ir.findings.sky import OFF_SCALE, find_sky
from mosaic_ir.thermal import Thermal

CLEAR = 2.0  # the margin from which a finding is beyond doubt
DOUBTFUL_AMONG = 3  # a lesser one is listed only among its frame's first
DOUBTFUL_DEGREES = 2.0  # and only from this difference
_COLD_WEIGHT = 0.75


@named_arguments
def find_anomalies(
    thermal: Thermal,
    delta: float | None = None,
    *,
    kinds: Sequence[str] = ("hot", "cold"),
    views: np.ndarray | None = None,
) -> list[Finding]:
    """The places that stand out from their surroundings, the most severe first.

    `delta`, in the band's own unit, replaces the threshold that the scene sets.
    `views` (H, W) tells which view of a panorama each pixel is from, so that a step at a seam is no finding.
    """
    _check(thermal, delta, kinds)
    scene = replace(thermal, values=scene_values(thermal.values))
    if min(scene.values.shape) < 5 or np.isnan(scene.values).all():
        return []
    sky = find_sky(scene)
    found = [
        (_finding(judged, thermal, scene, SIGNS[kind], given=delta is not None), judged.margin)
        for kind in kinds
        for judged in Search(scene, sky, kind, delta, views).run()
    ]
    kept: dict[tuple[int, int], Finding] = {}
    for finding, margin in sorted(found, key=lambda each: -each[0].severity):
        if finding.unit == "celsius" and max(finding.value, finding.surroundings) < OFF_SCALE:
            continue  # the sky, or its mirror image
        slight = finding.unit == "celsius" and abs(finding.delta) < DOUBTFUL_DEGREES
        if finding.kind in kinds and (delta or margin >= CLEAR or (len(kept) < DOUBTFUL_AMONG and not slight)):
            kept.setdefault((finding.x, finding.y), finding)
    return list(kept.values())


def _check(thermal: Thermal, delta: float | None, kinds: Sequence[str]) -> None:
    if not isinstance(thermal, Thermal):
        raise MosaicError("findings are sought in a Thermal, such as pair.thermal or Thermal(values, 'celsius').")
    if not thermal.measured:
        raise MosaicError(
            "hot spots need measured values, and this thermal band is only a picture. "
            "Use the camera's radiometric, 16-bit or float files."
        )
    if delta is not None and not (isinstance(delta, Real) and 0 < delta < np.inf):
        raise MosaicError(f"the least difference must be a number above 0, not {delta!r}.")
    if not set(kinds) <= SIGNS.keys():
        raise MosaicError(f"the kinds of finding are {tuple(SIGNS)}, not {kinds!r}.")


def _finding(judged: Judged, recorded: Thermal, scene: Thermal, sign: int, given: bool) -> Finding:
    region = judged.region
    left, top, right, bottom = region.box
    raw, mended = (each.values[top:bottom, left:right] for each in (recorded, scene))
    # A lone pixel may be the true peak of a region, unless it is out of all proportion to it.
    plausible = (sign * raw >= sign * mended) & (np.abs(raw - mended) <= 2 * abs(region.rise))
    inside = np.where(region.mask, np.where(plausible, raw, mended), np.nan)
    mean, surroundings = float(np.nanmean(inside, dtype=float)), sign * region.surroundings
    hot = mean > surroundings  # the odd one of a warm series may be its coldest
    y, x = divmod(int(np.nanargmax(inside if hot else -inside)), right - left)
    value = float(inside[y, x])
    doubt = 1 if given else min(1, judged.margin / CLEAR) * (1 - region.cut)
    severity = float(abs(value - surroundings) * doubt * (1 if hot else _COLD_WEIGHT))
    levels = value, mean, surroundings
    return Finding(
        "hot" if hot else "cold", left + x, top + y, region.box, *levels, int(region.area), scene.unit, severity
    )
