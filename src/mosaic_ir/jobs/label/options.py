"""What `mosaic label` is asked for."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from mosaic_ir.classes import match_classes, plain
from mosaic_ir.errors import MosaicError

FORMATS = ("yolo", "coco")


@dataclass(frozen=True)
class LabelOptions:
    model: str = "street"  # or "none"
    count: int = 100
    classes: Sequence[str] = ()  # each `name`, or `name=the model's class` to start from. The model's own, if empty
    min_score: float = 0.3
    format: str | None = None
    outlines: bool | None = None  # from the model's masks
    masks: bool = False  # outlines from SAM
    unlike: Sequence[Path] = ()  # data sets whose frames are labelled already
    size: int | None = None

    def __post_init__(self) -> None:
        if self.format not in (*FORMATS, None):
            raise MosaicError(f"there is no --format {self.format}. Give {' or '.join(FORMATS)}.")
        if self.count < 1:
            raise MosaicError(f"--count {self.count} takes no frame. Give 1 or more.")
        if self.masks and self.outlines is False:
            raise MosaicError("--masks makes outlines, and --no-outlines leaves them out. Give one of them.")

    @property
    def as_coco(self) -> bool:
        """A YOLO line holds a box or an outline, and COCO holds both."""
        return self.format == "coco" if self.format else self.masks

    @property
    def with_outlines(self) -> bool:
        return self.masks or (self.as_coco if self.outlines is None else self.outlines)

    def class_names(self, known: Sequence[str]) -> tuple[tuple[str, ...], dict[str, str]]:
        """The classes to label, and what each of the model's `known` classes is called among them."""
        wanted = [[" ".join(word.split()) for word in entry.split("=", 1)] for entry in self.classes or known]
        if not wanted:
            raise MosaicError(f"--model {self.model} has no classes of boxes. Name yours with --classes.")
        classes: dict[str, str] = {}
        names: dict[str, str] = {}
        for name, *start in wanted:
            if not name or name.startswith("#"):
                raise MosaicError(f"--classes cannot hold the name {name!r}. Write them like person,sheep=animal.")
            (place,) = match_classes(start or [name], known)
            if place is None and start:
                raise MosaicError(f"{self.model} has no class {start[0]}. It has: {', '.join(known) or 'none'}.")
            classes.setdefault(plain(name), name)
            if place is not None:
                names.setdefault(known[place], classes[plain(name)])
        return tuple(classes.values()), names
