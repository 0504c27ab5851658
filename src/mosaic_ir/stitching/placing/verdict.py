"""Whether two views, laid over each other, show one scene."""

from __future__ import annotations

from dataclasses import dataclass

from mosaic_ir.stitching.placing.direct import Comparison


@dataclass(frozen=True)
class Verdict:
    strength: float
    share: float  # of the overlap's detail that agrees

    @property
    def holds(self) -> bool:
        return self.strength > 40 and self.share > 0.1

    @property
    def sure(self) -> bool:
        return self.strength > 60 and self.share > 0.3


def judge(seen: Comparison) -> Verdict:
    agrees = seen.likeness.max(axis=0) > 0.7
    return Verdict(float(agrees.sum()), float(agrees.sum() / max(1, ((seen.detail.max(axis=0) > 0.3) | agrees).sum())))
