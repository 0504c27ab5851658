import numpy as np
import pytest

from mosaic_ir.datasets.synthetic.street import BOX_CLASSES, render_street
from mosaic_ir.formats.images import write_image
from mosaic_ir.thermal import to_display


@pytest.fixture(scope="session")
def streets(tmp_path_factory):
    """Rendered frames laid out as MSRS. One lacks its mask."""
    root = tmp_path_factory.mktemp("streets")
    for seed, split in enumerate(["train"] * 4 + ["val"] * 3):
        example, folder = render_street(seed, (96, 128)), root / split
        write_image(folder / f"vi/{seed}.png", example.pair.rgb)
        write_image(folder / f"ir/{seed}.png", to_display(example.pair.thermal.values))
        if seed:
            write_image(folder / f"Segmentation_labels/{seed}.png", example.mask)
        low, high = np.split(example.boxes.xyxy / [128, 96, 128, 96], 2, axis=1)
        (folder / "labels").mkdir(exist_ok=True)
        (folder / "classes.txt").write_text("\n".join(BOX_CLASSES))
        np.savetxt(folder / f"labels/{seed}.txt", np.c_[example.boxes.labels, (low + high) / 2, high - low], "%g")
    return root
