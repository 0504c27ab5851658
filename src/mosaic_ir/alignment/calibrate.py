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

MIN_SCORE = 7.0  # unrelated bands seldom reach this anywhere in the search
MIN_SCORE_NEARBY = 5.0  # the same for the few placements around one that is expected
MIN_LEAD = 1.25  # over the best other placement
PARALLAX = 0.01  # of the frame's width: this far apart, the bands of well aligned data sets may still lie
MAX_CORRECTION = 0.1  # of the frame's width, to a camera's own account
_MARGIN = 1.25  # over what find_rig asks for, since moving bands that were right does more harm than a refusal
_CLEARLY = 2.5  # times the agreement of the expected placement
_GLANCE = 96  # the side of the coarsest grid
_MIN_SIDE = 24


class AlignmentError(MosaicError):
    """The pictures do not show how the bands line up."""


class Judgement(NamedTuple):
    agreement: float  # the score of the expected placement
    better: Rig | None = None  # only where the shots plainly contradict that

    @property
    def confirmed(self) -> bool:
        return self.better is None and self.agreement >= MIN_SCORE_NEARBY


class _Verdict(NamedTuple):
    best: Fit
    rival: float  # the score of the best other placement

    @property
    def needed(self) -> float:
        return max(MIN_SCORE, MIN_LEAD * self.rival)


def find_rig(shots: Sequence[Shot], name: object, zoom: float | None = None) -> Rig:
    """Pooled over shots of one rig. `zoom`, from the lenses' focal lengths, is tried before the whole range."""
    if len({(shot.rgb.size_hw, shot.thermal.size_hw) for shot in shots}) > 1:
        raise MosaicError(f"the pairs given with {name} differ in size, so they are of several rigs. Give one rig's.")
    for zooms in [(zoom / 1.3, zoom * 1.3), (0, np.inf)] if zoom else [(0, np.inf)]:
        verdict = _search(shots, zooms)
        if verdict.best.score >= verdict.needed:
            return _finished(shots, verdict.best)
    raise AlignmentError(
        f"cannot align the bands of {name}: the best placement scores {verdict.best.score:.1f}, and "
        f"{verdict.needed:.1f} is needed. Check that both show one scene; then give `mosaic align` more pairs "
        "or --points, and pass its rig.json as --rig."
    )


def judge(
    shots: Sequence[Shot], expected: Rig | None = None, *, search: bool = True, tolerance: float = PARALLAX
) -> Judgement:
    """Whether the shots bear out the expected rig. None expects aligned bands.

    Without `search`, only placements within about 7% of the frame are tried, which is far quicker.
    """
    if _too_small(shots[0]):
        return Judgement(0)
    start = Fit(expected.thermal_from_rgb, expected.distortion) if expected else Fit(np.eye(3))
    glance = refine(shots, start, side=_GLANCE)
    if glance.unmoved >= max(MIN_SCORE, 0.9 * glance.score):
        return Judgement(glance.unmoved)
    near = refine(shots, start)
    agreement = near.unmoved
    if agreement >= max(MIN_SCORE, near.score / 2):  # after a zoom, the middle of the frame alone may still agree
        return Judgement(agreement)
    best = refine(shots, max(near, refine(shots, glance), key=lambda fit: fit.score))
    if search and best.score < _MARGIN * MIN_SCORE:
        found = _search(shots)
        best = found.best if found.best.score >= _MARGIN * found.needed else best
    plain = best.score >= max(MIN_SCORE, _CLEARLY * agreement) and _apart(start, best, shots) > tolerance
    return Judgement(agreement, _finished(shots, best) if plain else None)


def improve_rig(shot: Shot, rig: Rig) -> Rig:
    """A camera's own account, corrected for parallax. It stands unless the pictures know better."""
    if _too_small(shot):
        return rig
    start = Fit(rig.thermal_from_rgb)
    guesses = [start, *map(Fit, find_candidates([shot], (rig.zoom / 1.12, rig.zoom * 1.12), degrees=[0]))]
    near = [guess for guess in guesses if _apart(start, guess, [shot]) <= MAX_CORRECTION]
    best = refine([shot], max((refine([shot], guess) for guess in near), key=lambda fit: fit.score))
    if best.score < MIN_SCORE_NEARBY or _apart(start, best, [shot]) > MAX_CORRECTION:
        return rig
    return replace(rig, thermal_from_rgb=best.thermal_from_rgb, confidence=round(best.score, 1))


def _search(shots: Sequence[Shot], zooms: tuple[float, float] = (0, np.inf)) -> _Verdict:
    stretched = resizing(shots[0].rgb.size_hw, shots[0].thermal.size_hw)  # pixels that are not square need this start
    if _too_small(shots[0]):
        return _Verdict(Fit(stretched), 0)
    fits = [refine(shots, Fit(guess)) for guess in (*find_candidates(shots, zooms), stretched)]
    best = refine(shots, max(fits, key=lambda fit: fit.score))
    return _Verdict(best, max((fit.score for fit in fits if _apart(best, fit, shots) > 0.05), default=0))


def _finished(shots: Sequence[Shot], found: Fit) -> Rig:
    """The plainest transform that the evidence supports, settled on a finer grid where the bands have the detail."""
    rgb_hw, thermal_hw = shots[0].rgb.size_hw, shots[0].thermal.size_hw
    fit = found
    motion: Motion = "similarity"
    for freer in ("affine", "lens", "free"):
        trial = refine(shots, refine(shots, fit, motion=freer), motion=freer)
        if trial.score > max(1.08 * fit.score, fit.score + 1.5):
            fit, motion = trial, freer
    if min(*rgb_hw, *thermal_hw) >= 240:
        fine = refine(shots, fit, side=320, motion=motion)
        fit = fine if fine.score >= 0.8 * fit.score else fit
    return Rig(fit.thermal_from_rgb, rgb_hw, thermal_hw, "pictures", round(found.score, 1), fit.distortion)


def _apart(first: Fit, second: Fit, shots: Sequence[Shot]) -> float:
    return disagreement(first.thermal_from_rgb, second.thermal_from_rgb, shots[0])


def _too_small(shot: Shot) -> bool:
    return min(*shot.rgb.size_hw, *shot.thermal.size_hw) < _MIN_SIDE
