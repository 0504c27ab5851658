"""Links between successive views that record no position. A camera tends to move as it did a moment ago."""

from __future__ import annotations

from cmath import phase
from collections.abc import Iterator, Sequence

from mosaic_ir.stitching.placing.evidence import Evidence
from mosaic_ir.stitching.placing.link import Link, Linker
from mosaic_ir.stitching.placing.positions import Edge, Expectation, unit_similarity

TOLERANCE = 0.35  # half sides by which one step differs from the next
STEADY_BONUS = 2.5  # a link like its neighbours wins over one up to this much stronger
FAINT_BONUS = 1.3  # the same over one that does not hold, and so shows what chance gives for these views


def link_steps(views: Sequence[Evidence], steps: Sequence[Edge], linker: Linker) -> Iterator[tuple[Edge, Link]]:
    """The best link of each step. Where windows repeat, the wrong one can fit as well as the right one."""

    def unguided(a: int, b: int) -> Link | None:
        quick = linker.link(views[a], views[b], False)
        return quick if quick and quick.verdict.holds else linker.link(views[a], views[b], True)

    def motion(edge: Edge, link: Link | None) -> list[Expectation]:
        if not link or not link.verdict.holds:
            return []
        factor, shift = unit_similarity(link.a_from_b, *(views[index].view.size_hw for index in edge))
        return [Expectation(shift, phase(factor), TOLERANCE)]

    before: list[Expectation] = []
    for a, b in steps:
        link = unguided(a, b)
        own = motion((a, b), link)
        if before and not (own and abs(own[0].shift - before[0].shift) < TOLERANCE):
            steady = linker.link(views[a], views[b], False, before[0])
            rival = link.verdict.strength / (STEADY_BONUS if own else FAINT_BONUS) if link else 0
            if steady and steady.verdict.holds and steady.verdict.strength > rival:
                link, own = steady, motion((a, b), steady)
        if own and abs(own[0].shift) > TOLERANCE:  # a pause says nothing of the next step
            before = own
        if link:
            yield (a, b), link
