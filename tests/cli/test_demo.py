import json

import numpy as np

from mosaic_ir.datasets.synthetic.street import BOX_CLASSES, render_street
from mosaic_ir.formats.bands import read_thermal
from mosaic_ir.geometry import box_areas, box_intersections
from mosaic_ir.jobs.demo import SEED, STREET_HW


def test_the_whole_chain_with_the_bundled_model(mosaic, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    run, out = mosaic("demo"), tmp_path / "out/demo"
    assert run.status == 0
    page = (out / "index.html").read_text()
    assert "The scene is rendered" in page
    assert "The bands were aligned" in page
    assert (out / "demo.jpg").stat().st_size < 250_000

    # The left view is an unturned cut of the street, so the panorama is the street again, less a margin.
    street, thermal = render_street(SEED, STREET_HW), read_thermal(out / "thermal.tiff")
    assert thermal.unit == "celsius"
    assert abs(thermal.values.shape[1] - STREET_HW[1]) < 60
    written = json.loads((out / "detections.json").read_text())
    names = {category["id"]: category["name"] for category in written["categories"]}
    people = [found for found in written["annotations"] if names[found["category_id"]] == "person"]
    boxes = np.array([(x, y, x + w, y + h) for x, y, w, h in (found["bbox"] for found in people)]).reshape(-1, 4)
    truth = street.boxes.xyxy[street.boxes.labels == BOX_CLASSES.index("person")] - np.tile((26, 18), 2)
    shared = box_intersections(truth, boxes)
    overlap = shared / (box_areas(truth)[:, None] + box_areas(boxes) - shared)
    assert (overlap.max(axis=1, initial=0) > 0.4).sum() >= 6, "of 8 people"
    assert 30 < max(found["highest"] for found in people) < 37

    assert "--overwrite" in mosaic("demo").error
