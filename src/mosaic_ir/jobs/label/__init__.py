"""`mosaic label`: from unlabelled pairs or videos to a data set that a person corrects."""

from __future__ import annotations

import shlex
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from mosaic_ir.batch.folder import output_folder
from mosaic_ir.datasets.layouts import is_dataset, open_dataset
from mosaic_ir.datasets.layouts.corrected import holds_corrections
from mosaic_ir.errors import MosaicError, Problem
from mosaic_ir.extras import require
from mosaic_ir.formats.labels.box import Box
from mosaic_ir.inference import loading
from mosaic_ir.jobs.label.frames import LabelledFrames, PickedFrames
from mosaic_ir.jobs.label.options import LabelOptions
from mosaic_ir.jobs.label.outputs import Written, write_bands, write_labels
from mosaic_ir.labelling.drafts import outlined
from mosaic_ir.report.drawing import draw
from mosaic_ir.report.page import Page, Part, write_page
from mosaic_ir.report.progress import progress, say
from mosaic_ir.results import Prediction
from mosaic_ir.sources import Inputs, open_source, open_videos

Outline = Callable[[np.ndarray, list[Box]], list[Box]]


def label(
    inputs: Inputs, out: Path, options: LabelOptions, *, device: str = "auto", overwrite: bool = False
) -> list[Problem]:
    if options.masks:
        require("label", "--masks")
    if holds_corrections(out):
        raise MosaicError(f"{out} holds corrected labels, which are of no use without its frames. Choose another -o.")
    frames, files, makers = _open(inputs, options, device)
    with output_folder(out, [*files, *options.unlike], overwrite=overwrite):
        outline = _sam(device) if options.masks else None
        if not (written := list(_write_frames(out, frames, outline))):
            raise MosaicError(f"no frame could be read. {frames.problems[-1].name}: {frames.problems[-1].reason}")
        by = " and ".join([*makers, *["outlines by SAM 2.1"] * options.masks])
        write_labels(out, written, frames.classes, options, by)
        page = _page(written, frames, options, by, out.resolve().name)
        write_page(out, replace(page, inputs=files))
    for note in page.notes:
        say(f"note: {note}")
    say(f"{', '.join(f'{key}: {value}' for key, value in page.facts.items())}.")
    say(f"See {out / 'index.html'} for the frames, and for how to correct them in CVAT or Label Studio.")
    return frames.problems


def _open(
    inputs: Inputs, options: LabelOptions, device: str
) -> tuple[PickedFrames | LabelledFrames, list[Path], list[str]]:
    """The frames, the files that they are read from, and who draws their boxes."""
    if options.masks and inputs.path and not (inputs.rgb or inputs.ir) and is_dataset(Path(inputs.path)):
        dataset = open_dataset(inputs.path)
        if dataset.box_classes:
            if options.classes or options.unlike or inputs != Inputs(inputs.path):
                raise MosaicError(
                    f"--masks outlines all the boxes of {inputs.path}, as the data set is. Leave out --classes, "
                    "--unlike and the options on reading, or give --rgb and --ir to label its frames anew."
                )
            return LabelledFrames(dataset), [dataset.root / "*"], []
    sources = open_videos(inputs) or [open_source(inputs)]
    model = None if options.model == "none" else loading.load_model(options.model, device=device, size=options.size)
    files = [file for source in sources for file in source.files]
    return PickedFrames(sources, model, options), files, [f"boxes by {model.name}"] if model else []


def _sam(device: str) -> Outline:
    from mosaic_ir.labelling.outlines import Outliner

    outliner = Outliner(device)

    def outline(picture: np.ndarray, boxes: list[Box]) -> list[Box]:
        objects = [box for box in boxes if not box.ignored]
        owners = outliner(picture, np.array([box.xyxy for box in objects], np.float32).reshape(-1, 4))
        return [*outlined(objects, owners), *(box for box in boxes if box.ignored)]

    return outline


def _write_frames(out: Path, frames: PickedFrames | LabelledFrames, outline: Outline | None) -> Iterator[Written]:
    with progress("Writing", frames.pick()) as advance:
        for item in frames:
            picture = draw(item.pair, Prediction())
            yield write_bands(out, replace(item, boxes=outline(picture, item.boxes)) if outline else item, picture)
            advance()


def _page(
    written: Sequence[Written], frames: PickedFrames | LabelledFrames, options: LabelOptions, by: str, folder: str
) -> Page:
    boxes = [box for each in written for box in each.labels.boxes]
    counts = Counter(box.name for box in boxes if not box.ignored)
    facts: dict[str, object] = {"Frames": len(written), "Held out": sum(e.frame.split != "train" for e in written)}
    facts |= {name: counts[name] for name in frames.classes if name not in facts}
    if options.with_outlines:
        facts["Outlined"] = sum(bool(box.outline) for box in boxes)
    notes = [f"These labels are model-labelled ({by}). Correct them before you train on them."] if by else []
    notes += frames.notes
    if not options.as_coco and (ignored := len(boxes) - counts.total()):
        notes.append(f"YOLO cannot mark crowds and difficult boxes, so {ignored} are left out. COCO keeps them.")
    shown = (each.shown for each in written)
    steps = [Part("label.html", {"folder": folder, "in_shell": shlex.quote(folder)})]
    return Page("Frames to label", facts, shown, frames.problems, notes=notes, parts=steps)
