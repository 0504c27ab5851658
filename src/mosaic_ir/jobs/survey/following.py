"""A video shows one thing in frame after frame. Where no map joins those sightings, their overlap does."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import groupby

import numpy as np

from mosaic_ir.geometry import box_ious
from mosaic_ir.jobs.survey.frames import Seen, SurveyedFrame
from mosaic_ir.jobs.survey.site import GroundFinding
from mosaic_ir.mapping.sightings import SPOT

_MISSED = 10  # frames in which a thing may go unfound
_MARGIN = 3  # pixels around a box, so that small ones overlap although the camera moves
_LEAST_IOU = 0.2


def followed(
    found: Sequence[GroundFinding], seen: Sequence[Seen], frames: Mapping[str, SurveyedFrame]
) -> list[GroundFinding]:
    order = {name: index for index, name in enumerate(frames)}

    def is_loose(finding: GroundFinding) -> bool:
        best = seen[finding.best]
        return finding.place is None and best.kind != SPOT and frames[best.frame].time is not None

    chains: list[list[GroundFinding]] = []
    alive: list[list[GroundFinding]] = []
    loose = sorted(filter(is_loose, found), key=lambda finding: order[seen[finding.best].frame])
    for now, findings in groupby(loose, lambda finding: order[seen[finding.best].frame]):
        free = [chain for chain in alive if now - order[seen[chain[-1].best].frame] <= _MISSED]
        alive = []
        for finding in findings:
            overlaps = [_overlap(seen[chain[-1].best], seen[finding.best]) for chain in free]
            if max(overlaps, default=0) >= _LEAST_IOU:
                chain = free.pop(int(np.argmax(overlaps)))
            else:
                chains.append(chain := [])
            chain.append(finding)
            alive.append(chain)
        alive += free
    return [finding for finding in found if not is_loose(finding)] + [
        replace(
            max(chain, key=lambda each: seen[each.best].severity),
            sightings=tuple(each.best for each in chain),
            frames=len(chain),
        )
        for chain in chains
    ]


def _overlap(one: Seen, other: Seen) -> float:
    boxes = np.add([one.box, other.box], np.multiply(_MARGIN, [-1, -1, 1, 1]))
    return float(box_ious(boxes[:1], boxes[1:])[0, 0]) * (one.kind == other.kind)
