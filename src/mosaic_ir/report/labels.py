"""Where labels go, so that none covers another or a marked spot. templates/labels.js does the same in the page."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

Box = tuple[float, float, float, float]  # xyxy

_SMALL = 4  # label heights; a box with no longer side is a spot as a whole


class LabelPlacer:
    """Ask for the most important label first."""

    def __init__(self, size_wh: tuple[float, float], boxes: Sequence[Box], spots: Sequence[Box], line: float) -> None:
        """`spots` stay uncovered, and so do those of the `boxes` that are small beside a label `line` high."""
        self._size_wh = size_wh
        self._taken = [*spots, *(box for box in boxes if max(box[2] - box[0], box[3] - box[1]) < _SMALL * line)]

    def place(self, box: Box, width: float, height: float) -> Box | None:
        """The nearest free place for a label of `box`, or None."""
        for x, y in _places(box, width, height):
            x, y = max(0, min(x, self._size_wh[0] - width)), max(0, min(y, self._size_wh[1] - height))
            label = x, y, x + width, y + height
            if not any(
                x < right and left < label[2] and y < bottom and top < label[3]
                for left, top, right, bottom in self._taken
            ):
                self._taken.append(label)
                return label
        return None


def leader(box: Box, label: Box) -> Box:
    """The shortest line from a label to its box, as x, y, x, y."""
    x, y = min(max((label[0] + label[2]) / 2, box[0]), box[2]), min(max((label[1] + label[3]) / 2, box[1]), box[3])
    return min(max(x, label[0]), label[2]), min(max(y, label[1]), label[3]), x, y


def _places(box: Box, width: float, height: float) -> Iterator[tuple[float, float]]:
    left, top, right, bottom = box
    middle = (top + bottom - height) / 2
    for gap in (0, height / 2, 1.6 * height, 2.7 * height, 3.8 * height):
        for x in (left, right - width):
            yield from ((x, top - height - gap), (x, bottom + gap))
        yield from ((right + gap, middle), (left - width - gap, middle))
