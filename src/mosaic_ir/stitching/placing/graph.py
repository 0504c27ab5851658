"""Which views link up. Each is tried a bounded number of times."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from mosaic_ir.stitching.placing.calibration import calibrate, try_links
from mosaic_ir.stitching.placing.candidates import FEW, look_alikes, successive
from mosaic_ir.stitching.placing.evidence import COARSE_PIXELS, Evidence, coarse_evidence
from mosaic_ir.stitching.placing.homography import distortion
from mosaic_ir.stitching.placing.link import Link, Linker, Links
from mosaic_ir.stitching.placing.odometry import Odometry
from mosaic_ir.stitching.placing.positions import Cameras, Edge, Expectation, PositionPrior
from mosaic_ir.stitching.placing.sequence import link_steps
from mosaic_ir.stitching.view import View

LINKS_PER_VIEW = 4  # a view takes more only to join groups that are still apart
QUICK_MISSES, THOROUGH_MISSES = 6, 3  # failed attempts after which a view is left alone
LOOP_TRIES = 3  # of each view in a sequence
TRIALS, PRIOR_TRIALS = 4, 16  # successive pairs: to calibrate on, and for the positions to explain
BRIDGING = 40  # a link across a gap in a sequence must be this strong, or as strong as the sequence's own
FLAT = 0.12  # the distortion of links beyond which the camera turns, and does not move along a surface


class Graph:
    """The links between views, as they are found. With a `lens`, they are between the straightened views."""

    def __init__(self, views: Sequence[Evidence], linker: Linker, advance: Callable[[], object]) -> None:
        self.lens, self.coarse = views[0].lens, views[0].pixels == COARSE_PIXELS
        self.tried: dict[Edge, Link] = {}  # the best placement of each pair, whether it holds or not
        self.prior: PositionPrior | None = None
        self.least_strength = 0.0  # of a link that nothing led to expect
        self._views, self._linker, self._advance = views, linker, advance
        self._group, self._counts = np.arange(len(views)), np.zeros(len(views), int)
        self._odometry = Odometry([one.view.size_hw for one in views])

    @property
    def links(self) -> Links:
        return {edge: link for edge, link in self.tried.items() if link.verdict.holds}

    @property
    def whole(self) -> bool:
        return bool((self._group == self._group[0]).all())

    def attempt(self, a: int, b: int, thorough: bool, expected: Expectation | None = None) -> bool:
        """Whether the two link up. The recorded positions have the last word."""
        recorded = self.prior.expect(a, b) if self.prior else None
        found = self._linker.link(self._views[a], self._views[b], thorough, expected or recorded)
        if found and recorded and not recorded.admits(found.a_from_b, *(self._views[i].view.size_hw for i in (a, b))):
            found = replace(found, verdict=replace(found.verdict, expected=False))
        if found and not expected and found.verdict.strength < self.least_strength:
            found = replace(found, verdict=replace(found.verdict, rivalled=found.verdict.holds))
        return found is not None and self.add(a, b, found)

    def add(self, a: int, b: int, found: Link) -> bool:
        self.tried[a, b] = found
        if not found.verdict.holds:
            return False
        self._counts[[a, b]] += 1
        self._odometry.add(a, b, found.a_from_b)
        if self._group[a] != self._group[b]:
            self._group[self._group == self._group[b]] = self._group[a]
            self._advance()
        return True

    def join(self, candidates: Sequence[Edge], links_per_view: int = LINKS_PER_VIEW) -> None:
        """A quick pass over the candidates, then a thorough one over those that would join two groups."""
        # With two views, the quick pass would only be repeated by the thorough one.
        passes = [True] if self._linker.method != "auto" or len(self._views) == 2 else [False, True]
        for number, thorough in enumerate(passes):
            misses, patience = np.zeros(len(self._views), int), THOROUGH_MISSES if number else QUICK_MISSES
            for a, b in candidates:
                wanted = self._group[a] != self._group[b] or (
                    not number and self._counts[[a, b]].min() < links_per_view
                )
                given_up = len(self._views) > FEW and misses[[a, b]].max() >= patience
                if wanted and not given_up and self._may_overlap(a, b) and not self.attempt(a, b, thorough):
                    misses[[a, b]] += 1

    def close_loops(self) -> None:
        """Link each view to those that the links so far put under it, such as in the row before."""
        for b in range(len(self._views)):
            done: set[int] = set()
            for _ in range(LOOP_TRIES):
                left = (each for each in self._odometry.overlapping(b) if each[0] not in done)
                if not (chosen := next((each for each in left if self._may_overlap(each[0], b)), None)):
                    break
                done.add(chosen[0])
                self.attempt(chosen[0], b, False, chosen[1])

    def _may_overlap(self, a: int, b: int) -> bool:
        return not (self.prior and (expected := self.prior.expect(a, b)) and not expected.overlaps)


def find_links(views: Sequence[View], linker: Linker, advance: Callable[[], object]) -> Graph:
    fine = [Evidence(view) for view in views]
    if len(views) > FEW and linker.method != "network":
        return _link_many(fine, linker, advance)
    graph, candidates = Graph(fine, linker, advance), look_alikes(fine)
    graph.join(candidates)
    if graph.links or linker.method != "auto":
        return graph
    coarse = Graph(coarse_evidence(views), linker, advance)
    coarse.join(candidates)
    return coarse if coarse.links else graph


def _link_many(fine: list[Evidence], linker: Linker, advance: Callable[[], object]) -> Graph:
    """In a sequence, a view is looked for only near where it should be. Look-alikes would join the wrong windows."""
    views = [one.view for one in fine]
    steps, cameras = successive(views), Cameras(views)
    trials = _some(steps, TRIALS * 2 if all(view.capture.taken for view in views) else TRIALS)
    if alike := None if len(trials) > TRIALS else look_alikes(fine):
        trials = list(dict.fromkeys([*trials, *_some(alike[: len(views)], TRIALS)]))
    evidence, held = calibrate(fine, trials, linker)
    graph, near = Graph(evidence, linker, advance), cameras.neighbours()
    if near:
        found = try_links(evidence, some := _some(steps, PRIOR_TRIALS), linker, thorough=False)
        if 2 * len(found) < len(some):
            found = {**found, **try_links(evidence, [edge for edge in some if edge not in found], linker)}
        graph.prior = cameras.fit({edge: link.a_from_b for edge, link in found.items()})

    def candidates() -> list[Edge]:
        return alike if alike and evidence is fine else look_alikes(evidence)

    bends = [np.linalg.norm(distortion(held[a, b].a_from_b, views[b].size_hw)) for a, b in steps if (a, b) in held]
    in_sequence = 3 * len(bends) > 2 * len(set(trials) & set(steps)) and np.median(bends) < FLAT
    if not (in_sequence or graph.prior):
        graph.join(candidates())
        return graph
    if graph.prior:
        graph.join(steps, links_per_view=0)
    else:
        for edge, link in link_steps(evidence, steps, linker):
            graph.add(*edge, link)
        strengths = [link.verdict.strength for link in graph.links.values()]
        graph.least_strength = min(float(np.median(strengths or 0)), BRIDGING)
    graph.join([*successive(views, 2), *(near if graph.prior else ())], links_per_view=0)
    if not graph.whole:
        graph.join(candidates(), links_per_view=0)
    graph.close_loops()
    return graph


def _some(edges: Sequence[Edge], count: int) -> Sequence[Edge]:
    return edges[:: max(1, len(edges) // count)][:count]
