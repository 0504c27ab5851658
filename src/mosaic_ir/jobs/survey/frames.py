"""What a survey keeps of each frame. The list, the map and the report are made from these records."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

from mosaic_ir.capture import Capture
from mosaic_ir.findings.finding import Finding
from mosaic_ir.geometry import SizeHW
from mosaic_ir.pair import Pair
from mosaic_ir.report.drawing import heat_picture
from mosaic_ir.report.frames import ReportFrame, write_frame
from mosaic_ir.thermal import Radiometry, Unit, to_display


@dataclass(frozen=True)
class SurveyedFrame:
    name: str
    size_hw: SizeHW  # of the thermal band
    unit: Unit
    capture: Capture  # without its position under --no-positions
    radiometry: Radiometry | None
    findings: list[Finding]
    shown: ReportFrame


def write_surveyed(out: Path, pair: Pair, findings: list[Finding]) -> SurveyedFrame:
    assert pair.thermal
    thermal = pair.thermal
    shown = write_frame(out, pair.name, {"Thermal": heat_picture(to_display(thermal.values))}, thermal=thermal)
    return SurveyedFrame(pair.name, shown.size_hw, thermal.unit, pair.capture, thermal.radiometry, findings, shown)
