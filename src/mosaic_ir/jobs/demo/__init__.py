"""`mosaic demo`: two rendered views are written as a camera would write them, and then take the way of any files."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from pathlib import Path

import cv2
import numpy as np

from mosaic_ir import stitching
from mosaic_ir.batch.folder import output_folder
from mosaic_ir.datasets.synthetic.street import BOX_CLASSES, render_street
from mosaic_ir.formats.bands import write_thermal
from mosaic_ir.formats.images import write_image
from mosaic_ir.geometry import corners, resizing, translation
from mosaic_ir.inference import loading
from mosaic_ir.inference.predictor import Predictor
from mosaic_ir.jobs.demo.poster import poster
from mosaic_ir.jobs.stitch.outputs import write_panorama
from mosaic_ir.pair import Pair
from mosaic_ir.report.progress import say
from mosaic_ir.sources import Inputs, open_source
from mosaic_ir.thermal import Thermal

SEED, STREET_HW = 3, (640, 1700)
RGB_HW, THERMAL_HW = (600, 1000), (384, 640)
VIEWS = {  # the corners of each visible frame in the street; the second camera is turned a little
    "left": [(0, 24), (1000, 24), (1000, 624), (0, 624)],
    "right": [(690, 14), (1698, 26), (1688, 638), (684, 620)],
}
# The thermal camera has fewer pixels, a narrower view, and looks a little to one side.
RGB_FROM_THERMAL = translation(26, 16) @ resizing(THERMAL_HW, (576, 960))


def demo(
    out: Path, model: str = "street", *, min_score: float = 0.5, device: str = "auto", overwrite: bool = False
) -> None:
    with output_folder(out, overwrite=overwrite):
        predictor = loading.load_model(model, device=device, size=960)  # at 640 a wide panorama would be a thin strip
        _run(out, predictor, min_score, device)


def _run(out: Path, predictor: Predictor, min_score: float, device: str) -> None:
    say("Rendering a night street, and two views of it. The scene is not real footage.")
    street = render_street(SEED, STREET_HW)
    for name in VIEWS:
        _record(street.pair, name, out / "views")
    say("Aligning the bands")
    source = open_source(Inputs(out / "views"))
    views = [view for view in source.pairs() if isinstance(view, Pair)]
    say("Stitching and fusing")
    panorama = stitching.stitch(views, device=device)
    say("Finding objects")
    assert street.boxes is not None
    truth = _counted(BOX_CLASSES[label] for label in street.boxes.labels)
    notes = [f"The scene is rendered, and so are its temperatures. It holds {truth}.", *source.notes]
    prediction = write_panorama(
        panorama, out, predictor=predictor, min_score=min_score, title="Demo: a rendered night street", notes=notes
    )
    write_image(out / "demo.jpg", poster(views, panorama, prediction), quality=82)
    found = prediction.detections.names if prediction and prediction.detections else []
    say(f"The scene holds {truth}. Found with a score of {min_score:g} or more: {_counted(found) or 'nothing'}.")
    say(f"See {out / 'index.html'}")


def _record(street: Pair, name: str, folder: Path) -> None:
    assert street.rgb is not None and street.thermal
    rgb_from_street = cv2.getPerspectiveTransform(np.array(VIEWS[name], np.float32), corners(RGB_HW).astype(np.float32))
    thermal_from_street = np.linalg.inv(RGB_FROM_THERMAL) @ rgb_from_street
    rgb = cv2.warpPerspective(
        street.rgb, rgb_from_street, RGB_HW[::-1], flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE
    )
    celsius = cv2.warpPerspective(street.thermal.values, thermal_from_street, THERMAL_HW[::-1])
    write_image(folder / "visible" / f"{name}.jpg", rgb)
    write_thermal(folder / "thermal" / f"{name}.tiff", Thermal(celsius, "celsius"))


def _counted(labels: Iterable[str]) -> str:
    return ", ".join(f"{count} {label}(s)" for label, count in sorted(Counter(labels).items()))
