"""From recorded positions and links to placed frames."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from mosaic_ir.mapping.adjustment import HEIGHT, TURN, Adjustment
from mosaic_ir.mapping.camera import LEAST_RELIEF, RECEIVER_NOISE, TILT_ERROR, View
from mosaic_ir.mapping.flights import groups_of
from mosaic_ir.mapping.matching import Link

COARSE_TO_FINE = (100, 50, 20, 10, 5, 3)  # pixels
FINE = (3, 3, 3)
FEWEST_JOINED = 4  # frames; among fewer, a false link would not show


def adjust(recorded: Sequence[View], links: Sequence[Link]) -> tuple[Adjustment, list[Link]]:
    """The solved adjustment, and the links that it rests on."""
    for trust_record in (False, True):
        adjustment, kept = Adjustment(recorded), list(links)
        if kept:
            if not trust_record:
                _correct_gross_errors(adjustment, kept)
            kept = _near_recorded(adjustment.views(), kept)
        if kept:
            adjustment.solve(kept, COARSE_TO_FINE)
            kept = _sound(adjustment, kept)
        linked = _group_sizes(len(recorded), kept) > 1
        if linked.mean() >= 0.25:  # fewer frames may not overrule the record of all
            break
    if not kept:
        return Adjustment(recorded), []
    adjustment.poses[~linked] = adjustment.shared
    adjustment.solve(kept, FINE)
    return adjustment, kept


def placed_views(adjustment: Adjustment, links: Sequence[Link]) -> list[View]:
    """With the misfit of each frame that matches hold in place."""
    views, ends = adjustment.views(), np.array([link.frames for link in links], int).ravel()
    counts = np.bincount(ends, minlength=len(views)).clip(1)

    def per_frame(per_link: np.ndarray) -> np.ndarray:
        return np.sqrt(np.bincount(ends, np.repeat(per_link**2, 2), len(views)) / counts)

    pixels = adjustment.misfits(links)
    moves = np.array(
        [np.subtract(views[a].nadir, views[b].nadir) / views[a].metres_per_pixel for a, b in ends.reshape(-1, 2)]
    )
    # Depth shows as a misfit that grows with the distance flown. Ties keep to one surface, so they show only part.
    parallax = pixels / np.linalg.norm(moves.reshape(-1, 2), axis=1).clip(0.2 * adjustment.lens.half_diagonal)
    misfits, reliefs = per_frame(pixels).clip(1), (4 * per_frame(parallax)).clip(LEAST_RELIEF)
    for index, (view, size) in enumerate(zip(views, _group_sizes(len(views), links), strict=True)):
        if size > 1:
            adrift = 0 if 2 * size > len(views) else RECEIVER_NOISE / np.sqrt(size)  # from the other groups
            views[index] = replace(
                view,
                misfit=float(np.hypot(misfits[index] * view.metres_per_pixel, adrift)),
                relief=float(reliefs[index]),
                bias=float(np.hypot(view.bias, TILT_ERROR / 2 * view.height)),
            )
    return views


def _group_sizes(count: int, links: Sequence[Link]) -> np.ndarray:
    """For each frame, how many frames the links join it to, itself included."""
    groups = groups_of(count, np.array([link.frames for link in links]))
    return np.bincount(groups)[groups]


def _sound(adjustment: Adjustment, links: Sequence[Link]) -> list[Link]:
    """The links that the others bear out."""
    misfits, count = adjustment.misfits(links), len(adjustment.poses)
    limit = np.clip(4 * np.median(misfits), 0.01 * adjustment.lens.half_diagonal, 0.04 * adjustment.lens.half_diagonal)
    links = [link for link, misfit in zip(links, misfits, strict=True) if misfit < limit]
    sizes = _group_sizes(count, links)
    return [link for link in links if sizes[link.frames[0]] >= min(FEWEST_JOINED, count)]


def _baselines(views: Sequence[View], links: Sequence[Link]) -> tuple[np.ndarray, np.ndarray]:
    """From each link's first nadir to its second, as complex numbers: as recorded, and as either frame sees it."""
    recorded, seen = [], []
    for link in links:
        a, b = (views[index] for index in link.frames)
        on_a, on_b = ((view.to_ground(xy) - view.nadir) @ [1, 1j] for view, xy in zip((a, b), link.xy, strict=True))
        spread_a, spread_b = on_a - on_a.mean(), on_b - on_b.mean()
        a_from_b = np.vdot(spread_b, spread_a) / np.vdot(spread_b, spread_b)
        baseline = on_a.mean() - a_from_b * on_b.mean()
        recorded.append(np.subtract(b.nadir, a.nadir) @ [1, 1j])
        seen.append([baseline, baseline / a_from_b])
    return np.array(recorded)[:, None], np.array(seen)


def _correct_gross_errors(adjustment: Adjustment, links: Sequence[Link]) -> None:
    """Start from the yaw and height that a frame's links agree on: compasses err, and a roof is not the ground."""
    recorded, seen = _baselines(adjustment.recorded, links)
    usable = (np.abs(recorded[:, 0]) > 3 * RECEIVER_NOISE) & (np.abs(seen[:, 0]) > 0)
    frames, factors = np.array([link.frames for link in links])[usable], recorded[usable] / seen[usable]
    if usual := _agreed(factors[:: max(1, len(factors) // 200)].ravel(), fewest=6):
        adjustment.shared[[HEIGHT, TURN]] = adjustment.poses[:, [HEIGHT, TURN]] = np.log(abs(usual)), np.angle(usual)
    for index in np.unique(frames):
        if own := _agreed(factors[frames == index], fewest=2):
            adjustment.poses[index, HEIGHT] = np.log(abs(own))
            adjustment.poses[index, TURN] = adjustment.shared[TURN] + np.angle(own / (usual or 1))


def _agreed(factors: np.ndarray, fewest: int) -> complex | None:
    """The mean of the complex factors that lie close together, if most do."""
    close = np.abs(factors[:, None] / factors - 1) < 0.25
    votes = close.sum(axis=1)
    if votes.max(initial=0) < max(fewest, 0.6 * len(factors)):
        return None
    factor = complex(factors[close[votes.argmax()]].mean())
    return factor if 0.1 < abs(factor) < 10 else None


def _near_recorded(views: Sequence[View], links: Sequence[Link]) -> list[Link]:
    recorded, seen = _baselines(views, links)
    heights = np.array([[views[link.frames[0]].height] for link in links])
    slack = 4 * RECEIVER_NOISE + 2 * TILT_ERROR * heights + 0.25 * np.abs(recorded)
    return [link for link, near in zip(links, (np.abs(seen - recorded) < slack).all(axis=1), strict=True) if near]
