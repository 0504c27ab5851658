"""What the thermal band measured: values in boxes, and places that stand out."""

from mosaic_ir.findings.anomalies import find_anomalies
from mosaic_ir.findings.finding import Finding

__all__ = ["Finding", "find_anomalies"]
