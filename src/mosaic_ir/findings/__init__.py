"""The few places that stand out in a measured thermal band."""

from mosaic_ir.findings.anomalies import find_anomalies
from mosaic_ir.findings.finding import Finding

__all__ = ["Finding", "find_anomalies"]
