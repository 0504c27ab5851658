"""The MOSAIC paper's own figures, from its tables 1 to 3, each with the test set that it was measured on."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True)
class Published:
    layout: str
    splits: tuple[str, ...]
    frames: int
    scores: dict[str, float]
    caveat: str = ""


PAPER = (
    Published("FLIR-aligned", ("validation",), 1013, {"mAP": 48.9, "AP50": 86.8, "AP75": 46.7}),
    Published("LLVIP", ("test",), 3463, {"mAP": 67.7, "AP50": 97.6, "AP75": 78.7}),
    Published(
        "MFNet",
        ("test",),
        393,
        {"mIoU": 66.9, "mAcc": 81.3},
        "The paper's mIoU rests on a guardrail IoU of 69.9, far above other methods', so it may be from another split.",
    ),
    Published("VT821", ("all", "test"), 821, {"S": 0.878, "adpE": 0.904, "adpF": 0.822, "MAE": 0.034}),
    Published("VT1000", ("all", "test"), 1000, {"S": 0.941, "adpE": 0.940, "adpF": 0.889, "MAE": 0.018}),
    Published("VT5000", ("test",), 2500, {"S": 0.916, "adpE": 0.937, "adpF": 0.852, "MAE": 0.025}),
)


def published_for(layout: str, split: str, frames: int) -> Published | None:
    """Only for the whole of the same test set: a score on a part of it does not compare."""
    return next((row for row in PAPER if (row.layout, row.frames) == (layout, frames) and split in row.splits), None)
