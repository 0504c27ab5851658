"""From each frame's detections to tracks, and from tracks to events."""

from mosaic_ir.tracking.track import Track
from mosaic_ir.tracking.tracker import Tracker

__all__ = ["Track", "Tracker"]
