"""From pairs to a rig, or to a refusal. A placement counts only if it beats both chance and every other placement."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from mosaic_ir.alignment.edges import Shot
from mosaic_ir.alignment.refine import Fit, Motion, refine
from mosaic_ir.alignment.search import disagreement, find_candidates
from mosaic_ir.errors import MosaicError
from mosaic_ir.geometry import resizing
from mosaic_ir.rig import Rig

MIN_SCORE = 6.5  # unrelated bands seldom reach this anywhere in the search
MIN_LEAD = 1.25  # over the best other placement
GROSS_OFFSET = 0.03  # of the frame's width; parallax alone leaves aligned bands up to about 2% apart
_MIN_SIDE = 24


class AlignmentError(MosaicError):
    """The pictures do not show how the bands line up."""


class _Verdict(NamedTuple):
    best: Fit
    rival: float  # the score of the best other placement

    @property
    def sure(self) -> bool:
        return self.best.score >= max(MIN_SCORE, MIN_LEAD * self.rival)


def find_rig(shots: Sequence[Shot], name: object, zoom: float | None = None) -> Rig:
    """Pooled over shots of one rig. `zoom`, from the lenses' focal lengths, is tried before the whole range."""
    if len({(shot.rgb.size_hw, shot.thermal.size_hw) for shot in shots}) > 1:
        raise MosaicError(
            f"the pairs given with {name} differ in size, so they are not of one rig. Give each rig's own."
        )
    verdict = _search(shots, (zoom / 1.3, zoom * 1.3)) if zoom else None
    if not (verdict and verdict.sure):
        verdict = _search(shots)
    if not verdict.sure:
        raise AlignmentError(
            f"cannot align the bands of {name}: the best placement scores {verdict.best.score:.1f}, and "
            f"{max(MIN_SCORE, MIN_LEAD * verdict.rival):.1f} is needed. Check that both show one scene; then give "
            "`mosaic align` more pairs or --points, and pass its rig.json as --rig."
        )
    return _finished(shots, verdict.best)


def find_offset(shots: Sequence[Shot], thermal_from_rgb: np.ndarray) -> Rig | None:
    """A rig, only where the shots plainly contradict the placement that they are taken to have."""
    if _too_small(shots[0]):
        return None
    near = refine(shots, thermal_from_rgb)
    stays = disagreement(thermal_from_rgb, near.thermal_from_rgb, shots[0]) <= GROSS_OFFSET
    if stays and near.score >= MIN_SCORE:
        return None
    best, rival = _search(shots)
    far = disagreement(thermal_from_rgb, best.thermal_from_rgb, shots[0]) > GROSS_OFFSET
    # Moving bands that were right does more harm than a refusal, so this asks for more than find_rig does.
    plain = best.score >= 1.25 * max(MIN_SCORE, MIN_LEAD * max(rival, near.score if stays else 0))
    return _finished(shots, best) if far and plain else None


def improve_rig(shot: Shot, rig: Rig) -> Rig:
    """A camera's own account, corrected by at most a tenth of the frame. It stands unless the pictures know better."""
    if _too_small(shot):
        return rig
    fit = refine([shot], refine([shot], rig.thermal_from_rgb, side=120).thermal_from_rgb)
    if fit.score < MIN_SCORE or disagreement(rig.thermal_from_rgb, fit.thermal_from_rgb, shot) > 0.1:
        return rig
    return replace(rig, thermal_from_rgb=fit.thermal_from_rgb, confidence=round(fit.score, 1))


def _search(shots: Sequence[Shot], zooms: tuple[float, float] = (0, np.inf)) -> _Verdict:
    stretched = resizing(shots[0].rgb.size_hw, shots[0].thermal.size_hw)  # pixels that are not square need this start
    if _too_small(shots[0]):
        return _Verdict(Fit(stretched, 0), 0)
    fits = [refine(shots, guess) for guess in (*find_candidates(shots, zooms), stretched)]
    best = refine(shots, max(fits, key=lambda fit: fit.score).thermal_from_rgb)
    others = [fit.score for fit in fits if disagreement(best.thermal_from_rgb, fit.thermal_from_rgb, shots[0]) > 0.05]
    return _Verdict(best, max(others, default=0))


def _finished(shots: Sequence[Shot], found: Fit) -> Rig:
    """The plainest transform that the evidence supports, settled on a finer grid."""
    rgb_hw, thermal_hw = shots[0].rgb.size_hw, shots[0].thermal.size_hw
    fit = found
    motion: Motion = "similarity"
    for freer in ("affine", "homography"):
        trial = refine(shots, fit.thermal_from_rgb, motion=freer)
        if trial.score > max(1.08 * fit.score, fit.score + 1.5):
            fit, motion = trial, freer
    if min(*rgb_hw, *thermal_hw) >= 240:
        fine = refine(shots, fit.thermal_from_rgb, side=320, motion=motion)
        fit = fine if fine.score >= 0.8 * fit.score else fit
    return Rig(fit.thermal_from_rgb, rgb_hw, thermal_hw, "pictures", round(found.score, 1))


def _too_small(shot: Shot) -> bool:
    return min(*shot.rgb.size_hw, *shot.thermal.size_hw) < _MIN_SIDE
